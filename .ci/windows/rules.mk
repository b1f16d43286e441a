# `make check-windows` builds everything with mingw-w64, in build/windows, and tests it under wine.
# ONLY="WORD..." chooses tests as for `make test`. `make windows` only builds.

MINGW := x86_64-w64-mingw32
WINDOWS_LIBRARIES := $(abspath $(BUILD))/windows/libraries

# -O1 builds in half the time, and the assertions stay.
MAKE_FOR_WINDOWS = $(call cross_make,$(WINDOWS_LIBRARIES)) CC=$(MINGW)-gcc-posix AR=$(MINGW)-ar \
    BUILD=$(BUILD)/windows CFLAGS='-O1 -g0'

$(WINDOWS_LIBRARIES)/done: .ci/windows/get-libraries .ci/cross-libraries.sh
	$(call require,$(if $(shell command -v $(MINGW)-gcc-posix),,$(MINGW)-gcc-posix),$(needs.check-windows))
	$(call say,GET) rm -rf $(@D) && CC=$(MINGW)-gcc-posix $< $(@D) && touch $@

.PHONY: windows check-windows test-under-wine
windows: $(WINDOWS_LIBRARIES)/done
	+@$(MAKE_FOR_WINDOWS) all

check-windows: $(WINDOWS_LIBRARIES)/done
	+@$(MAKE_FOR_WINDOWS) test-under-wine

# The sources of the tests that are not built here are passed too, to be counted as skipped.
FOREIGN_TESTS := $(filter-out $(call native,$(wildcard */tests/*_test.c)),$(wildcard */tests/*_test.c))

test-under-wine: all $(call chosen,$(C_TESTS)) $(TEST_PROGRAMS)
	$(RUN_TESTS) --wine $(call chosen,$(C_TESTS) $(FOREIGN_TESTS) examples/tests/windows/test_under_wine.py)
