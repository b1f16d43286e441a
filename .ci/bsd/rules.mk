# `make check-bsd` uses zig to build and link everything for macOS, in build/bsd/macos, and to
# compile it for FreeBSD, in build/bsd/freebsd. Nothing is run. There are no FreeBSD builds of the
# libraries at hand, so that half has the headers of the macOS ones and links only the runtime.

BSD_LIBRARIES := $(abspath $(BUILD))/bsd/libraries

# $(call make_for_bsd,macos or freebsd)
make_for_bsd = $(call cross_make,$(BSD_LIBRARIES)) CC=$(BSD_LIBRARIES)/bin/cc-$1 \
    AR=$(BSD_LIBRARIES)/bin/ar BUILD=$(BUILD)/bsd/$1 CFLAGS='-O0 -g0'

$(BSD_LIBRARIES)/done: .ci/bsd/get-libraries .ci/cross-libraries.sh
	$(call say,GET) rm -rf $(@D) && $< $(@D) && touch $@

.PHONY: check-bsd check-macos check-freebsd every-object
check-bsd: check-macos check-freebsd

check-macos: $(BSD_LIBRARIES)/done
	+@$(call make_for_bsd,macos) all test-programs

check-freebsd: $(BSD_LIBRARIES)/done
	+@$(call make_for_bsd,freebsd) every-object $(BUILD)/bsd/freebsd/bin/task-bench

every-object: $(call archives,lib,$(TOP)) \
        $(patsubst $(BUILD)/%,$(BUILD)/obj/%.o,$(TEST_PROGRAMS) $(EXAMPLES:$(BUILD)/bin/%=$(BUILD)/examples/%)) \
        $(call objects,obj,$(EXAMPLE_SUPPORT) $(foreach layer,$(LAYERS),$($(layer).test_sources)))
