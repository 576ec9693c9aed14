#include "publishing/wait.h"

#include "publishing/state.h"
#include "source/derived.h"
#include "source/holder.h"
#include "source/journal/journal.h"

bool wait_is_needed(const GError *error)
{
	return g_error_matches(error, JOURNAL_ERROR, JOURNAL_WAIT);
}

static bool is_busy(const struct source *source)
{
	return derived_is_behind(source) || holders_are_settling(source);
}

void wait_start(struct publishing *publishing, struct wait *wait, void (*over)(struct wait *wait))
{
	wait_cancel(publishing, wait);
	*wait = (struct wait){.over = over, .is_for_jobs = is_busy(publishing->source)};
	if (!wait->is_for_jobs)
		wait->outcomes = journal_outcomes(publishing->source);
	TAILQ_INSERT_TAIL(&publishing->waits, wait, among_waits);
}

void wait_cancel(struct publishing *publishing, struct wait *wait)
{
	if (wait->over)
		TAILQ_REMOVE(&publishing->waits, wait, among_waits);
	wait->over = NULL;
}

/* If a request makes the source busy again, the next stays first in line, so none is starved. */
static bool is_over(const struct wait *wait, const struct source *source)
{
	return wait->is_for_jobs ? !is_busy(source) : wait->outcomes < journal_outcomes(source);
}

nanos waits_deadline(const struct publishing *publishing)
{
	const struct wait *oldest = TAILQ_FIRST(&publishing->waits);

	return oldest && is_over(oldest, publishing->source) ? publishing->node->now : NEVER;
}

void waits_run(struct publishing *publishing)
{
	while (waits_deadline(publishing) != NEVER) {
		struct wait *wait = TAILQ_FIRST(&publishing->waits);
		void (*over)(struct wait *) = wait->over;

		wait_cancel(publishing, wait);
		over(wait);
	}
}
