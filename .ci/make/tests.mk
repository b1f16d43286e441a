# Builds and runs the tests. In each layer's tests/ folder:
#   NAME_test.c      a cmocka program, which may include its layer's private headers
#   any other .c     support code, for this layer's tests and those of later layers
#   programs/NAME.c  a program for the end-to-end tests to drive, built like an example
#   test_NAME.py     end-to-end tests
#   slow/test_NAME.py  the same, for `make test-slow`

CMOCKA_CFLAGS := $(call module_flags,--cflags,cmocka)
CMOCKA_LIBS := $(call module_flags,--libs,cmocka)

PYTEST = WEFT_BUILD=$(BUILD) $(PYTHON) -m pytest

.PHONY: needs-tests
needs-tests:
	$(call require_modules,cmocka)

define define_tests
$1.test_sources := $$(call native,$$(wildcard $1/tests/*.c))
$1.tests := $$(patsubst %.c,$(BUILD)/%$(EXE),$$(filter %_test.c,$$($1.test_sources)))
$1.support := $$(filter-out %_test.c,$$($1.test_sources))
$1.test_programs := $$(patsubst %.c,$(BUILD)/%$(EXE),$$(call native,$$(wildcard $1/tests/programs/*.c)))

SUPPORT_INCLUDES := -I$1/tests $$(SUPPORT_INCLUDES)
SUPPORT_ARCHIVES := $$(if $$($1.support),$(BUILD)/obj/$1/tests/support.a) $$(SUPPORT_ARCHIVES)
$1.test_includes := $$($1.includes) $$(SUPPORT_INCLUDES) $(CMOCKA_CFLAGS)

$(BUILD)/obj/$1/tests/%.o: INCLUDES = $$($1.test_includes)
$(BUILD)/obj/$1/tests/programs/%.o: INCLUDES = $$($1.test_includes) $$(examples.includes)
$$(call objects,obj,$$($1.test_sources)): | needs-tests needs-$1
$(BUILD)/obj/$1/tests/support.a: $$(call objects,obj,$$($1.support))

$$($1.tests): $(BUILD)/%$(EXE): $(BUILD)/obj/%.o $$(SUPPORT_ARCHIVES) $$(call archives,lib,$1)
	$$(call say,LINK) $$(LINK) $$^ $$($1.link) $(CMOCKA_LIBS) -o $$@

$$($1.test_programs): $(BUILD)/%$(EXE): $(BUILD)/obj/%.o $$(SUPPORT_ARCHIVES) \
        $(if $(EXAMPLE_SUPPORT),$(BUILD)/obj/examples/support.a) $$(call archives,lib,$(TOP))
	$$(call say,LINK) $$(LINK) $$^ $$(examples.link) $(CMOCKA_LIBS) -o $$@
endef
$(foreach layer,$(LAYERS),$(eval $(call define_tests,$(layer))))

C_TESTS := $(foreach layer,$(LAYERS),$($(layer).tests))
TEST_PROGRAMS := $(foreach layer,$(LAYERS),$($(layer).test_programs))
PYTHON_TESTS := $(wildcard */tests/test_*.py)

.PHONY: test-programs $(C_TESTS:$(BUILD)/%=%) $(PYTHON_TESTS)
test-programs: $(C_TESTS) $(TEST_PROGRAMS)

$(C_TESTS:$(BUILD)/%=%): %: $(BUILD)/%
	$<

$(PYTHON_TESTS): all $(TEST_PROGRAMS)
	$(PYTEST) $@ $(ARGS)

# ONLY=WORD keeps the tests whose paths contain one of the words.
chosen = $(if $(ONLY),$(sort $(foreach path,$1,$(foreach word,$(ONLY), \
             $(if $(findstring $(word),$(path:$(BUILD)/%=%)),$(path))))),$1)
RUN_TESTS = @WEFT_BUILD=$(BUILD) PYTHONPATH=.ci $(PYTHON) -m testing.run_tests $(ARGS)

.PHONY: test test-c test-slow needs-pytest
test: needs-pytest all $(call chosen,$(C_TESTS)) $(TEST_PROGRAMS)
	$(RUN_TESTS) $(call chosen,$(C_TESTS) $(PYTHON_TESTS))

test-c: $(call chosen,$(C_TESTS))
	$(RUN_TESTS) $^

test-slow: needs-pytest all
	$(RUN_TESTS) $(call chosen,$(wildcard */tests/slow/test_*.py))

needs-pytest:
	$(call require,$(shell $(PYTHON) -c 'import pytest' 2>/dev/null || echo pytest),python3-pytest)
