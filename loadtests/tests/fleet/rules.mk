# `make fleet`: three instances behind HAProxy, scraped by Prometheus, and restarted under wrk.
# `make test-promtool`: Prometheus's own check of the metrics.

.PHONY: fleet test-promtool
fleet: needs-pytest $(BUILD)/bin/httpbin
	$(PYTEST) -q -s loadtests/tests/fleet/test_fleet.py $(ARGS)

test-promtool: needs-pytest $(BUILD)/bin/httpbin
	$(PYTEST) -q loadtests/tests/fleet/test_promtool.py $(ARGS)
