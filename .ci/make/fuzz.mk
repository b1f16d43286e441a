# `make fuzz` builds each LAYER/tests/fuzz/NAME_fuzz.c with libFuzzer and the sanitizers, and runs it.
#
#   SECONDS=n     for that long each, from a fresh seed, keeping a corpus under build/fuzz
#   ONLY=WORD     only the targets with a WORD in their path
#
# Without SECONDS it makes a short run that is the same every time, as CI does. Beside a target,
# NAME.dict is its dictionary and the folder NAME/ has its first inputs; both are optional. An input
# that fails is saved beside the program, which repeats it when given its path.

FUZZ_SOURCES := $(call chosen,$(wildcard $(LAYERS:%=%/tests/fuzz/*_fuzz.c)))
FUZZ_RUNS := $(FUZZ_SOURCES:%.c=fuzz/%)
FUZZ_LENGTH = $(if $(SECONDS),-max_total_time=$(SECONDS),-seed=1 -runs=50000)

.PHONY: fuzz fuzz-runs $(FUZZ_RUNS)
fuzz:
	@$(MAKE) CC=clang VARIANT=asan BUILD=$(BUILD)/fuzz CFLAGS=-fsanitize=fuzzer-no-link fuzz-runs

fuzz-runs: $(FUZZ_RUNS)

# The messages of the dns example are checked beside the resolver's.
$(BUILD)/obj/net/tests/fuzz/dns_fuzz.o: INCLUDES = $(net.test_includes) -Iexamples
$(BUILD)/net/tests/fuzz/dns_fuzz: $(BUILD)/obj/examples/support/dns_message.o

$(foreach source,$(FUZZ_SOURCES),$(eval $(source:%.c=$(BUILD)/%): $(source:%.c=$(BUILD)/obj/%.o) \
    $(call archives,lib,$(call top_folder,$(source)))))
$(FUZZ_SOURCES:%.c=$(BUILD)/%): $(BUILD)/%:
	$(call say,LINK) $(LINK) -fsanitize=fuzzer $^ $($(call top_folder,$*).link) -o $@

$(FUZZ_RUNS): fuzz/%_fuzz: $(BUILD)/%_fuzz
	@$(if $(SECONDS),,rm -rf $<.corpus;) mkdir -p $<.corpus
	@$< $(FUZZ_LENGTH) -timeout=20 -artifact_prefix=$<. $(addprefix -dict=,$(wildcard $*.dict)) \
	    $<.corpus $(wildcard $*/) >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"
