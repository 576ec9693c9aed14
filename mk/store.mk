# The store's tests put a disk of their own beneath real sources.

TEST_DISK := $(BUILD)/tests/store/disk.so
CRASH_TEST := $(BUILD)/tests/store/test_crashes

$(TEST_DISK): tests/store/preload/disk.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

$(patsubst %.c,$(BUILD)/%,$(wildcard tests/store/test_*.c)): | $(TEST_DISK)

.PHONY: test-crashes
test-crashes: ## kill sources under load a thousand times, half of them with a power cut
test-crashes: $(CRASH_TEST) $(BUILD)/nearcast
	@seq 8 | TEST_PROGRAM=$(abspath $(BUILD)/nearcast) KILLS=125 LONGEST_LIFE_MS=7000 \
		xargs -P 8 -I N env SEED=N $<
