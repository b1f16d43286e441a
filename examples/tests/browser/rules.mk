# `make test-browser`: the chat example's page in headless Chromium. It leaves a screenshot in
# build/chat.png.

.PHONY: test-browser
test-browser: needs-pytest $(BUILD)/bin/chat
	WEFT_BUILD=$(BUILD) $(PYTHON) -m pytest examples/tests/browser $(ARGS)
