#include "core/forwarding/pass.h"

#include "core/forwarding/feed.h"

static bool pass_some(struct job *job)
{
	struct pass *pass = OWNER_OF(job, struct pass, job);
	struct dependent *dependent = pass->dependent;
	struct work *work = &dependent->link->node->work;

	while (pass->next_slot < dependent->slots->len) {
		if (!work_remains(work))
			return false;
		struct feed *feed = dependent->slots->pdata[pass->next_slot++];

		if (feed)
			pass->kind->visit(feed);
		work_charge(work, feed ? pass->kind->work : WORK_LOOK);
	}
	if (pass->kind->finish)
		pass->kind->finish(dependent);
	return true;
}

void pass_start(struct pass *pass, const struct pass_kind *kind, struct dependent *dependent)
{
	job_cancel(&dependent->link->node->work, &pass->job);
	pass->kind = kind;
	pass->dependent = dependent;
	pass->next_slot = 0;
	job_start(&dependent->link->node->work, &pass->job, pass_some);
}
