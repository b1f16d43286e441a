# The program with which http/tests/test_limits.py tries each row of docs/limits.md.

LIMIT_PROBE := $(BUILD)/http/tests/programs/limit-probe
LIMIT_OBJECTS := $(call objects,obj,$(wildcard http/tests/limits/*.c))

# A probe names only the first members of its frame, as a call does.
$(LIMIT_OBJECTS): INCLUDES = $(http.includes) -Wno-missing-field-initializers
$(LIMIT_OBJECTS): | needs-http

$(LIMIT_PROBE): $(LIMIT_OBJECTS) $(call archives,lib,http)
	$(call say,LINK) $(LINK) $^ $(http.link) -o $@

ifneq ($(PLATFORM),windows)
test test-programs http/tests/test_limits.py: $(LIMIT_PROBE)
test-slow: $(BUILD)/runtime/tests/programs/read-record
endif
