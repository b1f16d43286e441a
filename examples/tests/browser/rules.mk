# `make test-browser`: the chat example's page, and HTTP/2, in headless Chromium. It leaves a
# screenshot in build/chat.png.

.PHONY: test-browser
test-browser: needs-pytest $(BUILD)/bin/chat $(BUILD)/bin/httpbin
	$(PYTEST) examples/tests/browser $(ARGS)
