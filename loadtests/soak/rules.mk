# `make soak`: mixed traffic against five servers at once, for SECONDS (docs/soak.md).

SOAK_SERVER := $(BUILD)/bin/soak-server
SANITIZED_SOAK_SERVER := $(BUILD)/asan/bin/soak-server

.PHONY: soak soak-servers
soak: soak-servers
	@PYTHONPATH=.ci:loadtests:http/tests $(PYTHON) -m soak $(SOAK_SERVER) $(SANITIZED_SOAK_SERVER) \
	    $(if $(SECONDS),--seconds $(SECONDS)) $(if $(ONLY),--only $(ONLY))

soak-servers: $(SOAK_SERVER)
	@$(MAKE) VARIANT=asan BUILD=$(BUILD)/asan $(SANITIZED_SOAK_SERVER)

loadtests.test_includes := -Ihttp/tests
$(BUILD)/obj/loadtests/soak/%.o: INCLUDES = $(examples.includes) $(loadtests.test_includes)
$(SOAK_SERVER): $(call objects,obj,$(wildcard loadtests/soak/server/*.c)) \
        $(BUILD)/obj/examples/support.a $(call archives,lib,http)
	$(call say,LINK) $(LINK) $^ $(http.link) -o $@
