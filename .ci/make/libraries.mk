# Compiles sources, and makes a static and a shared library of each layer.

# $(call objects,obj or lto,SOURCES)
objects = $(patsubst %.c,$(BUILD)/$1/%.o,$2)

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	$(call say,CC) $(COMPILE) -fPIC $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/lto/%.o: %.c $(BUILD)/flags
	$(call say,CC) $(COMPILE) $(LTO_FLAGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/%.a:
	$(call say,AR) rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

# Rewritten only when the flags change, and then everything is rebuilt.
ALL_FLAGS = $(COMPILE) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(LTO) $(LLHTTP_DIR) $(LIBKQUEUE)
$(BUILD)/flags: always
	$(call require,$(if $(shell command -v $(firstword $(CC))),,$(CC)),gcc libc6-dev)
	@mkdir -p $(@D); echo '$(ALL_FLAGS)' | cmp -s - $@ || echo '$(ALL_FLAGS)' > $@
.PHONY: always

# llhttp is another project's code: our warnings do not apply, and it gains from -O3. It clears
# its state for each message, which the C library does faster than gcc's `rep stos`.
ifdef LLHTTP_SOURCES
COMPILE_LLHTTP = $(CC) $(CODE) -O3 -fno-builtin-memset $(http.cflags) $(CPPFLAGS) $(CFLAGS)
$(BUILD)/obj/llhttp/%.o: $(BUILD)/flags $(wildcard $(LLHTTP_SOURCES)/*.c) | needs-http
	$(call say,CC) $(COMPILE_LLHTTP) -fPIC -c $(LLHTTP_SOURCES)/$*.c -o $@
$(BUILD)/lto/llhttp/%.o: $(BUILD)/flags $(wildcard $(LLHTTP_SOURCES)/*.c) | needs-http
	$(call say,CC) $(COMPILE_LLHTTP) $(LTO_FLAGS) -c $(LLHTTP_SOURCES)/$*.c -o $@
endif

# $(call define_layer,LAYER) sets, among others:
#   LAYER.stack     the layers that it is linked with, in link order, itself first
#   LAYER.public    the include flags of a program that uses it
#   LAYER.includes  the include flags of its own sources
#   LAYER.link      the system libraries of the whole stack
define define_layer
$1.sources := $$(call native,$$(filter-out $1/tests/%,$$(call files_under,$1,*.c))) $$($1.borrowed)
$1.below := $$($$(TOP).stack)
$1.stack := $$(if $$($1.sources),$1) $$($1.below)
$1.public := -I$1/include $$($$(TOP).public)
$1.includes := -I$1 $$($1.public) $$($1.cflags) $$(call module_flags,--cflags,$$($1.modules))
$1.link := $$(if $$($1.sources),$$(call module_flags,--libs,$$($1.modules)) $$($1.libs)) $$($$(TOP).link)
TOP := $1

.PHONY: needs-$1
needs-$1:
	$$(call require_modules,$$($1.modules))
	$$(call require,$$($1.missing),$$($1.missing_package))

$(BUILD)/obj/$1/%.o: INCLUDES = $$($1.includes)
$(BUILD)/lto/$1/%.o: INCLUDES = $$($1.includes)
$$(call objects,obj,$$($1.sources)) $$(call objects,lto,$$($1.sources)): | needs-$1

$(BUILD)/lib/libweft-$1.a: $$(call objects,obj,$$($1.sources) $$($1.bundled))
$(BUILD)/lto/libweft-$1.a: $$(call objects,lto,$$($1.sources) $$($1.bundled))
$(BUILD)/lib/libweft-$1$(SHARED): $$(call objects,obj,$$($1.sources) $$($1.bundled)) \
                            $$($1.below:%=$(BUILD)/lib/libweft-%$(SHARED))
	$$(call say,LINK) $$(LINK) $$(SHARED_FLAGS) $$^ $$($1.link) -o $$@
	@ln -sf $$(@F) $$(call versioned,$$@)
endef
TOP := none
$(foreach layer,$(LAYERS),$(eval $(call define_layer,$(layer))))

# $(call archives,lib or lto,LAYER)
archives = $($2.stack:%=$(BUILD)/$1/libweft-%.a)

.PHONY: libraries
libraries: $(call archives,lib,$(TOP))
ifneq ($(PLATFORM),windows)
libraries: $($(TOP).stack:%=$(BUILD)/lib/libweft-%$(SHARED))
endif
