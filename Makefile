# Builds Weft into build/. docs/building.md has every goal and variable; these are the usual ones.
#
#   make                            the libraries (build/lib) and the examples (build/bin)
#   make setup GOAL...              installs the packages that the goals need, then makes them
#   make run                        starts the `hello` server
#   make test                       the C tests in every configuration, then the end-to-end tests
#   make test-c ONLY="WORD..."      only the C tests, and only those with a WORD in their path
#   make runtime/tests/NAME_test    builds and runs one C test program
#   make http/tests/test_NAME.py    runs one end-to-end test file; ARGS= goes to pytest
#   make bench | soak | fuzz        Weft beside its peers; under hostile traffic; under libFuzzer
#   make reference                  writes docs/reference/ again, after a public header has changed
#   make install | uninstall        with PREFIX and DESTDIR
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
SOURCE_FOLDERS := $(LAYERS) examples loadtests

include .ci/make/toolchain.mk
include $(LAYERS:%=%/layer.mk) examples/programs.mk
include .ci/make/packages.mk

# `setup` changes what pkg-config finds, so the other goals are left to a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
include .ci/make/setup.mk
else
include $(patsubst %,.ci/make/%.mk,libraries programs tests install checks fuzz nghttp2 manual)
include loadtests/bench.mk

# A folder of tests or tools that has goals of its own keeps them in a rules.mk.
include $(call files_under,.ci $(SOURCE_FOLDERS),rules.mk)

.PHONY: all run run-tls clean
all: libraries programs

run: $(BUILD)/bin/hello$(EXE)
	$< $(ARGS)

run-tls: $(BUILD)/bin/hello$(EXE)
	$< --self-signed --listen 127.0.0.1:8443 $(ARGS)

clean:
	rm -rf $(BUILD)

-include $(call files_under,$(BUILD)/obj $(BUILD)/lto,*.d)
endif
