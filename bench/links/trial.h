/*
 * One system on one link, with a publisher and readers that are timed on the same clock. A trial
 * has a process to itself, whose end frees its memory, its servers and its namespaces.
 */
#pragma once

#include "bench/links/client.h"
#include "bench/links/network.h"
#include "bench/links/workload.h"

/* Sums since the trial began. The difference between two describes the time between them. */
struct totals {
	double seconds;
	double seconds_lost; /* by the average copy */
	double seconds_nan;
	double offered;   /* changes that a reader's tolerance does not cover */
	double delivered; /* numbers, to all readers together */
	struct sent sent[SIDES];
};

struct trial {
	const struct plan *plan;
	struct network network;
	GPtrArray *servers;     /* of struct process, the source first */
	double startup_seconds; /* NAN if some copy was still wrong when play began */
	GArray *ages;           /* if set, takes the age in seconds of each counter that is read */
	/* The rest is private. */
	struct workload workload;
	struct event_base *events;
	struct event *alarm;
	struct client *publisher;
	GHashTable *item_numbers; /* by name, from 1 */
	struct value *deadbands;  /* the centre of each item's */
	GArray *publish_times;    /* of the changes so far */
	struct fidelity *meter;
	size_t copies;
	size_t nan_copies;
	int readers_unreached;
	nanos play_start;
	nanos good_since; /* or NEVER, while some copy is wrong */
	nanos totals_time;
	struct totals totals;
};

/* Starts the link, the servers and the clients, and waits until the readers have values. */
struct trial *trial_start(const struct plan *plan, struct workload workload);

/* Publishes the changes that fall due in the next so many seconds, and returns their totals. */
struct totals trial_play(struct trial *trial, double seconds);

/*
 * Waits until every copy has been good for `hold` seconds. Returns how long it took them to become
 * so, or NAN after half a minute.
 */
double trial_await_good(struct trial *trial, double hold);

struct totals trial_totals(struct trial *trial);
struct totals trial_totals_since(struct trial *trial, const struct totals *earlier);
