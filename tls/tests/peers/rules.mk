# TLS against peers that `make test` does without: Node, testssl.sh and another OpenSSL.

.PHONY: test-node test-testssl test-openssl
test-node test-testssl: test-%: needs-pytest $(BUILD)/bin/hello $(BUILD)/tls/tests/programs/tls-client
	$(PYTEST) tls/tests/peers/test_$*.py $(ARGS)

NEWEST_OPENSSL := $(abspath $(BUILD))/newest-openssl
OPENSSL_DIR ?= $(NEWEST_OPENSSL)

$(NEWEST_OPENSSL):
	micromamba create --yes --quiet --prefix $@ --channel conda-forge openssl

test-openssl: | $(OPENSSL_DIR)
	@PKG_CONFIG_PATH=$(OPENSSL_DIR)/lib/pkgconfig $(MAKE) BUILD=$(BUILD)/other-openssl WERROR=yes \
	    LDFLAGS=-Wl,-rpath,$(OPENSSL_DIR)/lib test-c ONLY=tls/ ARGS=--pairwise
