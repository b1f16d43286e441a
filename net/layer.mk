# What the network layer needs from the system (see .ci/make/packages.mk).

net.modules := libcares
net.test_packages := dnsmasq-base
debian.libcares := libc-ares-dev

# `make test-c-ares CARES_DIR=FOLDER` runs the tests of name lookup against another release of
# c-ares, which is installed in FOLDER/include and FOLDER/lib.
CARES_LIB = $(abspath $(CARES_DIR))/lib
CARES_TESTS := net/tests/dns_test net/tests/connect_test

.PHONY: test-c-ares
test-c-ares:
	@test -f '$(CARES_LIB)/pkgconfig/libcares.pc' || \
	    { echo 'Set CARES_DIR to a folder that has lib/pkgconfig/libcares.pc' >&2; exit 1; }
	PKG_CONFIG_PATH=$(CARES_LIB)/pkgconfig $(MAKE) BUILD=$(BUILD)/c-ares \
	    LDFLAGS='$(LDFLAGS) -Wl,-rpath,$(CARES_LIB)' $(BUILD)/c-ares/net/tests/programs/lookup \
	    $(CARES_TESTS)
	WEFT_BUILD=$(BUILD)/c-ares $(PYTHON) -m pytest net/tests/test_lookup.py
