# `make test-client-peers`: the HTTP client against servers that `make test` does without.

.PHONY: test-client-peers
test-client-peers: needs-pytest $(BUILD)/bin/fetch $(BUILD)/bin/proxy
	$(PYTEST) http/tests/client_peers $(ARGS)
