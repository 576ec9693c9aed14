#include "publishing/wait.h"

#include "publishing/state.h"
#include "source/journal/journal.h"

bool wait_is_needed(const GError *error)
{
	return g_error_matches(error, JOURNAL_ERROR, JOURNAL_WAIT);
}

void wait_start(struct publishing *publishing, struct wait *wait, void (*over)(struct wait *wait))
{
	wait_cancel(publishing, wait);
	*wait = (struct wait){.over = over, .outcomes = journal_outcomes(publishing->source)};
	TAILQ_INSERT_TAIL(&publishing->waits, wait, among_waits);
}

void wait_cancel(struct publishing *publishing, struct wait *wait)
{
	if (wait->over)
		TAILQ_REMOVE(&publishing->waits, wait, among_waits);
	wait->over = NULL;
}

nanos waits_deadline(const struct publishing *publishing)
{
	const struct wait *oldest = TAILQ_FIRST(&publishing->waits);
	bool is_over = oldest && oldest->outcomes < journal_outcomes(publishing->source);

	return is_over ? publishing->node->now : NEVER;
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
