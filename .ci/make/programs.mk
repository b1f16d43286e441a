# The examples and task-bench. They see only public headers, and are linked statically with Weft.

EXAMPLES := $(patsubst examples/%.c,$(BUILD)/bin/%$(EXE),$(call native,$(wildcard examples/*.c)))
EXAMPLE_SUPPORT := $(call native,$(wildcard examples/support/*.c))
TASK_BENCH_SOURCES := $(wildcard loadtests/task-bench/*.c)
TASK_BENCH := $(and $(TASK_BENCH_SOURCES),$(filter-out windows,$(PLATFORM)),$(BUILD)/bin/task-bench)

examples.includes := -Iexamples $($(TOP).public) $(call module_flags,--cflags,$(PROGRAM_MODULES))
examples.link := $($(TOP).link) $(call module_flags,--libs,$(PROGRAM_MODULES))
loadtests.includes := $($(TOP).public)

$(foreach tree,obj lto,$(foreach folder,examples loadtests, \
    $(eval $(BUILD)/$(tree)/$(folder)/%.o: INCLUDES = $$($(folder).includes))))

$(BUILD)/obj/examples/support.a: $(call objects,obj,$(EXAMPLE_SUPPORT))
$(BUILD)/lto/examples/support.a: $(call objects,lto,$(EXAMPLE_SUPPORT))

ifeq ($(LTO),yes)
PROGRAM_TREE := lto
program_archives = $(call archives,lto,$1)
LINK_PROGRAM = $(LINK) $(LTO_FLAGS)
else
PROGRAM_TREE := obj
program_archives = $(call archives,lib,$1)
LINK_PROGRAM = $(LINK)
endif

ifeq ($(PLATFORM),windows)
WINDRES ?= $(firstword $(shell command -v $(MACHINE)-windres) windres)
$(EXAMPLES): $(BUILD)/obj/examples/manifest.o

# Resource 1 of type 24 is a program's manifest.
$(BUILD)/obj/examples/manifest.o: examples/support/utf8.manifest
	$(call say,RC) echo '1 24 "$<"' | $(WINDRES) --preprocessor=cat -O coff -o $@
endif

.PHONY: programs needs-examples
programs: $(EXAMPLES) $(TASK_BENCH)

needs-examples:
	$(call require_modules,$(PROGRAM_MODULES))
$(call objects,$(PROGRAM_TREE),$(wildcard examples/*.c)): | needs-examples

$(EXAMPLES): $(BUILD)/bin/%$(EXE): $(BUILD)/$(PROGRAM_TREE)/examples/%.o \
        $(if $(EXAMPLE_SUPPORT),$(BUILD)/$(PROGRAM_TREE)/examples/support.a) \
        $(call program_archives,$(TOP))
	$(call say,LINK) $(LINK_PROGRAM) $^ $(examples.link) -o $@

$(BUILD)/bin/task-bench$(EXE): $(call objects,$(PROGRAM_TREE),$(TASK_BENCH_SOURCES)) \
        $(call program_archives,runtime)
	$(call say,LINK) $(LINK_PROGRAM) $^ $(runtime.link) -o $@
