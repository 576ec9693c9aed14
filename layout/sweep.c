#include "layout/sweep.h"

static bool sweep_some(struct job *job)
{
	struct layout_member *member = OWNER_OF(job, struct layout_member, sweeps.job);
	struct sweeps *sweeps = &member->sweeps;
	struct work *work = sweeps->layout->host.work;

	while (sweeps->count > 0 && work_remains(work)) {
		struct placement *placement = sweeps->next;

		if (placement) {
			sweeps->next = TAILQ_NEXT(placement, at_member);
			sweeps->visitors[0](sweeps->layout, placement);
			work_charge(work, WORK_STEP);
		} else {
			memmove(sweeps->visitors, sweeps->visitors + 1,
			        --sweeps->count * sizeof(*sweeps->visitors));
			sweeps->next = TAILQ_FIRST(&member->placements);
		}
	}
	if (sweeps->count > 0)
		return false;
	member_free_if_unused(member);
	return true;
}

void sweep_start(struct layout *layout, struct layout_member *member, placement_visitor *visit)
{
	struct sweeps *sweeps = &member->sweeps;

	for (unsigned i = 1; i < sweeps->count; i++)
		if (sweeps->visitors[i] == visit)
			return;
	if (sweeps->count == 0)
		sweeps->next = TAILQ_FIRST(&member->placements);
	sweeps->visitors = g_renew(placement_visitor *, sweeps->visitors, sweeps->count + 1);
	sweeps->visitors[sweeps->count++] = visit;
	sweeps->layout = layout;
	job_start(layout->host.work, &sweeps->job, sweep_some);
}

void sweep_finally(struct layout *layout, struct layout_member *member, placement_visitor *visit)
{
	member->sweeps.count = 0;
	sweep_start(layout, member, visit);
}
