# `make test-faults`: each system call and allocation of a request fails in turn, under ASan, whose
# leak check sees the memory of the libraries too. Linux only.

FAULT_TEST := $(BUILD)/http/tests/faults/request_test
FAULT_OBJECTS := $(call objects,obj,$(wildcard http/tests/faults/*.c))

.PHONY: test-faults fault-runs
test-faults:
	@$(MAKE) VARIANT=asan BUILD=$(BUILD)/asan fault-runs

fault-runs: $(FAULT_TEST)
	$(RUN_TESTS) --pairwise --timeout 3600 $<

$(FAULT_OBJECTS): INCLUDES = $(http.test_includes) -Iexamples
$(FAULT_OBJECTS): | needs-tests needs-http

# These two are called while the sanitizer is still setting itself up.
$(filter %/fault.o %/library_linux.o,$(FAULT_OBJECTS)): private CODE += -fno-sanitize=all

$(FAULT_TEST): $(FAULT_OBJECTS) $(BUILD)/obj/examples/support/dns_message.o $(SUPPORT_ARCHIVES) \
        $(call archives,lib,http)
	$(call say,LINK) $(LINK) $^ $(http.link) $(CMOCKA_LIBS) -o $@
