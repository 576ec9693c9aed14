# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target. ONLY=NAME picks one.

FUZZ_SECONDS ?= 60
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_$(ONLY)*.c))

.PHONY: fuzz fuzz-each
fuzz: ## fuzz every parser, and whole conversations, for FUZZ_SECONDS each (needs clang)
	@$(MAKE) CC=clang SANITIZE=1 BUILD=build/fuzz CPPFLAGS=-fsanitize=fuzzer-no-link fuzz-each

fuzz-each: $(FUZZERS:=.fuzzed)

$(FUZZERS): %: %.o $(INTERNALS)
	$(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(INTERNALS) $(LIBS)

$(BUILD)/tests/fuzz/fuzz_expression: $(BUILD)/tests/query/host.o $(BUILD)/tests/combiner/sources.o

CONVERSATION := $(filter-out %/test_conversations.c,$(wildcard tests/conversation/*.c)) \
	tests/http/frames.c tests/net/local_node.c tests/store/memory_store.c tests/support/signing.c
$(BUILD)/tests/fuzz/fuzz_conversation: $(CONVERSATION:%.c=$(BUILD)/%.o)
# Short scripts reach little, and long ones are slow.
$(BUILD)/tests/fuzz/fuzz_conversation.fuzzed: FUZZ_OPTIONS := -max_len=512 -len_control=0
# tests/conversation/sandbox.c stands in for these.
$(BUILD)/tests/fuzz/fuzz_conversation $(BUILD)/tests/conversation/test_conversations: \
	LIBS += -Wl,--wrap=clock_gettime,--wrap=connect,--wrap=getaddrinfo

%.fuzzed: %
	@mkdir -p $<.corpus
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 \
		-print_final_stats=1 $(FUZZ_OPTIONS) -artifact_prefix=$<- $<.corpus
