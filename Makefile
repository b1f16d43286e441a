# Builds Weft into build/. docs/building.md has the details.
#
#   make                            the libraries (build/lib) and the examples (build/bin)
#   make setup GOAL...              installs the Debian packages that the goals need, then makes them
#   make run                        starts the `hello` server
#   make run-tls                    the same over HTTPS, with a self-signed certificate
#   make test                       the C tests in every configuration, then the end-to-end tests
#   make test-c ONLY="WORD..."      only the C tests, and only those with a WORD in their path
#   make runtime/tests/NAME_test    builds and runs one C test program
#   make http/tests/test_NAME.py    runs one end-to-end test file; ARGS= goes to pytest
#   make test-slow                  the tests that move gigabytes
#   make test-faults                fails each system call and allocation of a request in turn
#   make test-postgres              libpq against a PostgreSQL that the test starts
#   make test-node                  TLS against Node; docs/tls.md has more such goals
#   make test-browser               the chat example and HTTP/2 in headless Chromium
#   make test-client-peers          the HTTP client against nginx and Node
#   make check-bsd                  builds for macOS and compiles for FreeBSD, with zig
#   make fleet                      restarts three instances behind HAProxy, under load
#   make soak SECONDS=600           mixed and hostile traffic against five servers at once
#   make test-promtool              Prometheus's check of the metrics
#   make test-nghttp2               HTTP/2 with the newest nghttp2; it needs micromamba
#   make fuzz SECONDS=60            runs each libFuzzer target for that long
#   make check-windows              builds for Windows, and runs the tests under wine
#   make bench                      Weft beside its peers (docs/performance.md)
#   make install | uninstall | dist  with PREFIX and DESTDIR
#   make format | lint | clean
#
#   VARIANT=debug|asan|tsan         with assertions and sanitizers, in build/VARIANT
#   BUILD=FOLDER  CC=clang  WERROR=yes  LTO=no  LLHTTP_DIR=FOLDER  LIBKQUEUE=yes  V=1

ifneq ($(filter 3.%,$(MAKE_VERSION)),)
$(error This is GNU make $(MAKE_VERSION), but Weft needs 4 or later. On macOS: brew install make, then run gmake)
endif

SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

VERSION := 0.1.0

# Each layer sees only those before it, through their public headers.
LAYERS := runtime net tls http

include .ci/make/toolchain.mk
include $(LAYERS:%=%/layer.mk) examples/programs.mk
include .ci/make/packages.mk

# `setup` changes what pkg-config finds, so the other goals are left to a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
include .ci/make/setup.mk
else
include .ci/make/libraries.mk .ci/make/programs.mk .ci/make/tests.mk .ci/make/manual.mk
include .ci/make/install.mk .ci/make/checks.mk .ci/make/fuzz.mk .ci/make/nghttp2.mk loadtests/bench.mk
include examples/tests/browser/rules.mk
include runtime/tests/postgres/rules.mk tls/tests/peers/rules.mk
include http/tests/client_peers/rules.mk
include .ci/windows/rules.mk .ci/bsd/rules.mk
include loadtests/tests/fleet/rules.mk loadtests/soak/rules.mk

.PHONY: all run run-tls clean
all: libraries programs

run: $(BUILD)/bin/hello$(EXE)
	$< $(ARGS)

run-tls: $(BUILD)/bin/hello
	$< --self-signed --listen 127.0.0.1:8443 $(ARGS)

clean:
	rm -rf $(BUILD)

-include $(call files_under,$(BUILD)/obj $(BUILD)/lto,*.d)
endif
