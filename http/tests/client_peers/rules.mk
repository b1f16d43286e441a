# `make test-client-peers`: the HTTP client against servers that `make test` does without.

.PHONY: test-client-peers
test-client-peers: needs-pytest $(BUILD)/bin/fetch $(BUILD)/bin/proxy
	WEFT_BUILD=$(BUILD) $(PYTHON) -m pytest http/tests/client_peers $(ARGS)
