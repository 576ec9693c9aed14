/* A scratch folder that tests run in, and the simulator as its users call it. */
#pragma once

#include "lab/report/results.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

/* For cmocka_run_group_tests(). */
int scratch_enter(void **state);
int scratch_leave(void **state);

void scratch_write(const char *path, const char *text);
char *scratch_read(const char *path);

/* Runs nearcast with words as a shell would split them. */
struct outcome scratch_run(const char *line);
/* The JSON of a `nearcast simulate` that must succeed. */
json_object *scratch_simulate(const char *format, ...) G_GNUC_PRINTF(1, 2);
