/*
 * Work that grows with the items, subscriptions or members runs in slices, so that heartbeats and
 * updates pass between them. A node reads no clock, so it counts units of work instead of time.
 *
 * A turn has one budget for the jobs that start in it, so that small ones finish at once, and
 * another that the waiting jobs share.
 */
#pragma once

#include "base/nanos.h"
#include "common/heap.h"

#include <sys/queue.h>

/* A unit is about a tenth of a microsecond. */
enum {
	WORK_LOOK = 1,  /* to read one thing, and pass on */
	WORK_STEP = 16, /* to make, change, send or free one thing */
	WORK_BUDGET = 65536,
};

struct job;
struct table;

/*
 * Does steps while work_remains(), and charges for each. Returns true once it can do no more, and
 * only then may have freed the job. Anything may have changed since the slice before.
 */
typedef bool job_slice(struct job *job);

/* To be embedded in its owner, which a slice finds with OWNER_OF(). All zeros is an idle job. */
struct job {
	job_slice *slice; /* NULL unless it waits */
	TAILQ_ENTRY(job) among_waiting;
};

struct work {
	int64_t spent; /* in this turn */
	int64_t limit; /* where the running slice, or else the turn's own budget, ends */
	int64_t most_spent;
	int64_t budget;
	TAILQ_HEAD(, job) waiting;
	size_t waiting_count;
	nanos resumes_at;
	bool is_in_slice;
};

/* A `budget` of 0 means WORK_BUDGET. */
void work_init(struct work *work, int64_t budget);

static inline bool work_remains(const struct work *work)
{
	return work->spent < work->limit;
}

/* Code that a slice calls may charge too, for what the slice cannot foresee. */
static inline void work_charge(struct work *work, size_t units)
{
	work->spent += (int64_t)units;
}

/* Runs a first slice at once, unless the turn's budget is spent or another slice is running. */
void job_start(struct work *work, struct job *job, job_slice *slice);
/* Leaves even the first slice to work_run(). Both calls ignore a job that already waits. */
void job_defer(struct work *work, struct job *job, job_slice *slice);
/* Call before freeing a job that may be waiting. */
void job_cancel(struct work *work, struct job *job);
/* Runs a waiting job to its end, as when the node is about to be freed. */
void job_finish(struct work *work, struct job *job);

static inline bool job_is_waiting(const struct job *job)
{
	return job->slice != NULL;
}

static inline nanos work_deadline(const struct work *work)
{
	return work->waiting_count > 0 ? work->resumes_at : NEVER;
}

/* Empties the table at once, and g_free()s its former entries in slices. */
void work_free_table(struct work *work, struct table *table);

/* Runs every job to its end, and from now on sets no limit. For a node that is to be freed. */
void work_finish(struct work *work);

/* Gives the waiting jobs a slice each, in turn, until their budget is spent. */
void work_run(struct work *work, nanos now);
void work_end_turn(struct work *work);
