# What the HTTP layer needs from the system (see .ci/make/packages.mk).

http.modules := libnghttp2 zlib openssl
http.test_packages := nghttp2-client python3-hpack locales nodejs node-ws python3-websockets
debian.libnghttp2 := libnghttp2-dev
debian.zlib := zlib1g-dev

# llhttp comes from the release sources in LLHTTP_DIR, or else from the system's library, or else
# from the sources that Debian 12 ships in place of a library.
ifeq ($(LLHTTP_DIR)$(shell $(PKG_CONFIG) --exists libllhttp 2>/dev/null || echo absent),)
http.modules += libllhttp
else
LLHTTP_SOURCES := $(if $(LLHTTP_DIR),$(firstword $(wildcard $(LLHTTP_DIR)/src) $(LLHTTP_DIR)),/usr/share/llhttp)
LLHTTP_HEADERS := $(if $(LLHTTP_DIR),$(firstword $(wildcard $(LLHTTP_DIR)/include) $(LLHTTP_DIR)),/usr/share/include/llhttp)
LLHTTP_PACKAGE := $(if $(LLHTTP_DIR),,node-llhttp)

# Without strict mode, llhttp 8 accepts framing that lets one request hide inside another.
http.cflags := -isystem $(LLHTTP_HEADERS) -DLLHTTP_STRICT_MODE=1
http.bundled := llhttp/api.c llhttp/http.c llhttp/llhttp.c
http.missing := $(if $(wildcard $(LLHTTP_SOURCES)/llhttp.c),,$(LLHTTP_SOURCES)/llhttp.c)
http.missing_package := node-llhttp
endif
