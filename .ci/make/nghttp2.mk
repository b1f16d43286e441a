# `make test-nghttp2`: the HTTP/2 tests, built against conda-forge's newest nghttp2, or against the
# one under NGHTTP2_DIR.

NEWEST_NGHTTP2 := $(abspath $(BUILD))/newest-nghttp2
NGHTTP2_DIR ?= $(NEWEST_NGHTTP2)

# Its OpenSSL and zlib are left out, so that nghttp2 is all that differs.
$(NEWEST_NGHTTP2):
	micromamba create --yes --quiet --no-deps --prefix $@ --channel conda-forge libnghttp2

.PHONY: test-nghttp2
test-nghttp2: | $(NGHTTP2_DIR)
	@PKG_CONFIG_PATH=$(NGHTTP2_DIR)/lib/pkgconfig $(MAKE) BUILD=$(BUILD)/other-nghttp2 WERROR=yes \
	    LTO=no LDFLAGS=-Wl,-rpath,$(NGHTTP2_DIR)/lib test ONLY="h2 test_exchange" ARGS=--pairwise
