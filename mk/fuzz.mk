# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target. ONLY=NAME picks one.

FUZZ_SECONDS ?= 60
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_$(ONLY)*.c))

.PHONY: fuzz fuzz-each
fuzz: ## fuzz every parser for FUZZ_SECONDS each (needs clang)
	@$(MAKE) CC=clang SANITIZE=1 BUILD=build/fuzz CPPFLAGS=-fsanitize=fuzzer-no-link fuzz-each

fuzz-each: $(FUZZERS:=.fuzzed)

$(FUZZERS): %: %.o $(INTERNALS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

$(BUILD)/tests/fuzz/fuzz_expression: $(BUILD)/tests/query/host.o

%.fuzzed: %
	@mkdir -p $<.corpus
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 \
		-print_final_stats=1 -artifact_prefix=$<- $<.corpus
