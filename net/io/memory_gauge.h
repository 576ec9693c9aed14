/* The process's use of memory, as jemalloc counts it, and the most that the system allows it. */
#pragma once

#include "core/state/host.h"

struct memory_gauge {
	struct memory_use use;
	size_t overhead; /* the program and its libraries */
	/* The allocator's running totals for this thread, and their sum at the latest reading. */
	const uint64_t *allocated;
	const uint64_t *freed;
	uint64_t read_at;
};

/*
 * Also starts the thread that gives freed pages back to the system. A `limit` of 0 means the
 * machine's memory. Either is cut to what the cgroup and the resource limits allow.
 */
void memory_gauge_start(struct memory_gauge *gauge, size_t limit);

/* This is quick, as it asks the allocator only if a fair part of the limit has changed hands. */
struct memory_use memory_gauge_read(struct memory_gauge *gauge);
struct memory_use memory_gauge_read_afresh(struct memory_gauge *gauge);

/*
 * The least limit of a process's cgroups and their ancestors, or SIZE_MAX. `memberships` is the
 * text of /proc/PID/cgroup, and `root` is where they are mounted.
 */
size_t cgroup_memory_limit(const char *memberships, const char *root);
