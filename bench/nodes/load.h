/*
 * A load on a publish/subscribe server, with a check of all that arrives.
 *
 * One publisher updates items, and each subscriber follows a range of them. Now and then an update
 * goes to a probe instead, whose value counts upward. That gives the latency, and keeps the
 * publisher from running ahead, even of a server that skips values.
 */
#pragma once

#include "bench/nodes/broker.h"
#include "lab/recording.h"

struct shape {
	unsigned subscribers;
	unsigned items;
	unsigned items_per_subscriber;
	unsigned rate;         /* updates a second, one to a write; 0 for as fast as they arrive */
	double seconds;        /* of publishing */
	int rounds;            /* unless others are asked for, if one says too little */
	unsigned idle_seconds; /* after subscribing, in which a server may give memory back */
	const char *pace;      /* that nearcast's subscribers ask for, or NULL */
	const char *tolerance; /* NULL for every change */
	bool has_distinct_tolerances;  /* instead; all too wide for any update to be due */
	bool uses_pattern;             /* one for all items */
	unsigned joining;              /* repositories, instead of all else: see joins.h */
	bool replays_trace;            /* the benchmark's, which then sets `items` and `trace` */
	const struct recording *trace; /* gives the values; NULL for random walks */
};

/* All but the set-up's figures are for the time of publishing. */
struct outcome {
	double updates;
	double owed; /* deliveries, if every follower were to get every update */
	double deliveries;
	double bytes;
	double cpu_seconds;
	double wall_seconds;
	double p99_milliseconds;
	double subscriber_bytes;  /* the memory taken by subscribing */
	double setup_bytes;       /* by that and each item's first value */
	double setup_cpu_seconds; /* likewise */
};

/* Fails if the server refuses, disconnects, or leaves any copy wrong. */
bool load_run(const struct shape *shape, const struct broker *broker, struct outcome *outcome,
              GError **error);
