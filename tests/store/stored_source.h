/* Real sources with a store in the folder "data", which is in the test's scratch folder. */
#pragma once

#include "tests/lab/scratch.h"
#include "tests/net/nodes.h"

/* The arguments are further options, or NULL. */
#define STORED_SOURCE(...) SOURCE("--data", "data", __VA_ARGS__)

/* Starts a source on the disk of preload/disk.c, which begins as a copy of "data". */
#define start_stored(...) stored_source_start(WORDS(__VA_ARGS__))
struct process *stored_source_start(const char *const *options);

/* These three also close every wire. */
void stop_cleanly(struct process *source);
void crash(struct process *source);
void cut_power(struct process *source);

/* While the disk is stalled, no sync returns. */
void disk_stall(void);
void disk_resume(void);
/* Waits until the text has been synced to the store's log. */
void disk_await_text(const char *text);

/* Runs a command of sh, which must succeed. */
void shell(const char *command);

/* A test in a scratch folder of its own. */
int stored_source_leave(void **state);
#define store_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, stored_source_leave)
