# `make test-postgres`: waits on foreign descriptors, with libpq against a real PostgreSQL.

POSTGRES_CLIENT := $(BUILD)/runtime/tests/postgres/client

.PHONY: test-postgres needs-postgres
test-postgres: needs-pytest $(POSTGRES_CLIENT)
	$(PYTEST) runtime/tests/postgres $(ARGS)

needs-postgres:
	$(call require_modules,libpq)

$(BUILD)/obj/runtime/tests/postgres/client.o: INCLUDES = $(runtime.public) \
        $(call module_flags,--cflags,libpq)
$(BUILD)/obj/runtime/tests/postgres/client.o: | needs-postgres

$(POSTGRES_CLIENT): $(BUILD)/obj/runtime/tests/postgres/client.o $(call archives,lib,runtime)
	$(call say,LINK) $(LINK) $^ $(runtime.link) $(call module_flags,--libs,libpq) -o $@
