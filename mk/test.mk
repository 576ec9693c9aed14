# Each tests/AREA/test_*.c is one cmocka program. Every other C file there is shared support.

# Many spend their time waiting, so two run for each core, unless -j says otherwise.
ifneq ($(filter test,$(MAKECMDGOALS)),)
MAKEFLAGS += -j$(shell echo $$((2 * $$(nproc)))) --output-sync=target
endif

TEST_SOURCES := $(wildcard tests/*/test_*.c)
TEST_SUPPORT := $(filter-out $(TEST_SOURCES) tests/fuzz/% tests/integrations/%,\
	$(wildcard tests/*/*.c))
TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(BUILD)/%)
# ONLY=core, or ONLY=core/test_value, narrows the run.
TEST_RUNS := $(addsuffix .run,$(filter $(BUILD)/tests/$(ONLY)%,$(TEST_PROGRAMS)))
# Debian keeps some servers off an ordinary user's path.
WITH_SERVERS := PATH="$$PATH:/usr/sbin"

$(BUILD)/tests/%.o: WARNINGS += -Wno-unused-parameter -Wno-conversion
$(BUILD)/tests/traces/%.o: WARNINGS += -Wno-missing-field-initializers

# The checker is there so that tests can show that the benchmark's check can fail.
$(BUILD)/tests/support.a: $(TEST_SUPPORT:%.c=$(BUILD)/%.o) $(BUILD)/bench/nodes/checker.o
	@$(RM) $@
	@$(AR) qcs $@ $^

$(TEST_PROGRAMS): %: %.o $(BUILD)/tests/support.a $(INTERNALS)
	@$(LINK) -o $@ $^ $(LIBS) -lcmocka

.PHONY: test $(TEST_RUNS)
test: $(TEST_RUNS) ## run the tests (ONLY=core for one area, SANITIZE=1 for ASan and UBSan)

$(TEST_RUNS): %.run: % $(BUILD)/nearcast
	@$(WITH_SERVERS) TEST_PROGRAM=$(abspath $(BUILD)/nearcast) G_SLICE=always-malloc \
		timeout 300 $<
