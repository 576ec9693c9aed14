#include "core/state/work.h"

#include "common/table.h"

/*
 * Waiting jobs that have spent their budget go on this long after the turn began. A real turn takes
 * longer than that, so nothing waits. On virtual time, the gap lets other things happen between the
 * slices.
 */
#define TURN_SPACING MILLISECOND

/* However many jobs wait, a slice is large enough to be worth starting. */
enum { MOST_SLICES = 256 };

void work_init(struct work *work, int64_t budget)
{
	*work = (struct work){.budget = budget ? budget : WORK_BUDGET};
	work->limit = work->budget;
	TAILQ_INIT(&work->waiting);
}

void job_defer(struct work *work, struct job *job, job_slice *slice)
{
	if (job_is_waiting(job))
		return;
	job->slice = slice;
	TAILQ_INSERT_TAIL(&work->waiting, job, among_waiting);
	work->waiting_count++;
}

void job_cancel(struct work *work, struct job *job)
{
	if (!job_is_waiting(job))
		return;
	job->slice = NULL;
	TAILQ_REMOVE(&work->waiting, job, among_waiting);
	work->waiting_count--;
}

static void run_slice(struct work *work, struct job *job, job_slice *slice, int64_t limit)
{
	int64_t outer_limit = work->limit;
	bool was_in_slice = work->is_in_slice;

	job_cancel(work, job);
	work->limit = limit;
	work->is_in_slice = true;
	if (!slice(job))
		job_defer(work, job, slice);
	work->limit = outer_limit;
	work->is_in_slice = was_in_slice;
}

/* A large job takes only half of the turn's budget, which leaves room for small ones after it. */
void job_start(struct work *work, struct job *job, job_slice *slice)
{
	if (job_is_waiting(job) || work->is_in_slice || !work_remains(work))
		job_defer(work, job, slice);
	else
		run_slice(work, job, slice, MIN(work->limit, work->spent + work->budget / 2 + 1));
}

void job_finish(struct work *work, struct job *job)
{
	if (job_is_waiting(job))
		run_slice(work, job, job->slice, INT64_MAX);
}

struct discarded_table {
	struct job job;
	struct work *work;
	struct table table;
	struct table_walk walk;
};

static bool free_some_entries(struct job *job)
{
	struct discarded_table *discarded = OWNER_OF(job, struct discarded_table, job);
	g_autoptr(GPtrArray) entries = g_ptr_array_new();

	while (table_step(&discarded->table, &discarded->walk, entries)) {
		for (guint i = 0; i < entries->len; i++)
			g_free(entries->pdata[i]);
		work_charge(discarded->work, entries->len * (size_t)WORK_STEP / 4);
		if (!work_remains(discarded->work))
			return false;
	}
	table_clear(&discarded->table);
	g_free(discarded);
	return true;
}

void work_free_table(struct work *work, struct table *table)
{
	struct discarded_table *discarded = g_new(struct discarded_table, 1);

	*discarded = (struct discarded_table){.work = work, .table = *table};
	*table = (struct table){0};
	job_start(work, &discarded->job, free_some_entries);
}

void work_finish(struct work *work)
{
	work->limit = work->budget = INT64_MAX / 4;
	while (work->waiting_count > 0)
		job_finish(work, TAILQ_FIRST(&work->waiting));
}

void work_run(struct work *work, nanos now)
{
	if (work_deadline(work) > now)
		return;
	int64_t start = work->spent, end = start + work->budget;

	while (work->waiting_count > 0 && work->spent < end) {
		struct job *job = TAILQ_FIRST(&work->waiting);
		int64_t share = work->budget / (int64_t)MIN(work->waiting_count, MOST_SLICES) + 1;

		run_slice(work, job, job->slice, MIN(end, work->spent + share));
		work_charge(work, WORK_LOOK);
	}
	if (work->spent >= end)
		work->resumes_at = now + TURN_SPACING;
	work->limit += work->spent - start;
}

void work_end_turn(struct work *work)
{
	work->most_spent = MAX(work->most_spent, work->spent);
	work->spent = 0;
	work->limit = work->budget;
}
