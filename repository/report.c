#include "repository/report.h"

#include "core/forwarding/heartbeat.h"
#include "core/forwarding/sender.h"

static void send_report(struct copy *copy)
{
	struct repository *repository = repository_of(copy->item.membership);

	/* The copy may have been kept only until its report was sent. */
	if (copy->is_unreported)
		item_tidy_later(&copy->item);
	report_cancel(copy);
	if (copy->owes_kept && copy->assigned)
		repository_tell_source(
			repository,
			&(struct message){MESSAGE_KEPT,
		                          .kept = {copy->item.name, .provider = copy->assigned->id,
		                                   .terms = copy->terms}});
	copy->owes_kept = false;
	repository_tell_source(
		repository,
		&(struct message){MESSAGE_NEED,
	                          .need = {copy->item.name, copy->own_need, !copy->has_reader}});
}

static bool source_link_has_room(const struct repository *repository)
{
	return !repository->source->link || !link_is_busy(repository->source->link);
}

void report_need(struct copy *copy)
{
	struct repository *repository = repository_of(copy->item.membership);

	if (source_link_has_room(repository)) {
		send_report(copy);
	} else if (!copy->is_unreported) {
		copy->is_unreported = true;
		TAILQ_INSERT_TAIL(&repository->unreported, copy, unreported_entry);
	}
}

static bool restate_some(struct job *job)
{
	struct repository *repository = OWNER_OF(job, struct repository, restating);
	struct work *work = &repository->node->work;
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	while (table_step(&repository->membership.items, &repository->restated, some)) {
		for (guint i = 0; i < some->len; i++) {
			struct copy *copy = some->pdata[i];

			if (copy->own_need != UNBOUNDED && !copy->assigned)
				report_need(copy);
		}
		work_charge(work, some->len * WORK_STEP);
		if (!work_remains(work))
			return false;
	}
	return true;
}

void report_unmet_needs(struct repository *repository)
{
	repository->restated = (struct table_walk){0};
	job_defer(&repository->node->work, &repository->restating, restate_some);
}

void report_cancel(struct copy *copy)
{
	if (copy->is_unreported)
		TAILQ_REMOVE(&repository_of(copy->item.membership)->unreported, copy,
		             unreported_entry);
	copy->is_unreported = false;
}

static bool can_send_all_kept(const struct repository *repository)
{
	return repository->owes_all_kept && !repository->refresh.is_walking &&
	       TAILQ_EMPTY(&repository->unreported);
}

nanos reports_deadline(const struct repository *repository)
{
	if (can_send_all_kept(repository))
		return repository->node->now;
	return TAILQ_EMPTY(&repository->unreported) ? NEVER : repository->reports_at;
}

void reports_send(struct repository *repository)
{
	while (!TAILQ_EMPTY(&repository->unreported) && source_link_has_room(repository))
		send_report(TAILQ_FIRST(&repository->unreported));
	repository->reports_at = repository->node->now + MILLISECOND;
	if (!can_send_all_kept(repository))
		return;
	repository->owes_all_kept = false;
	repository_tell_source(repository, &(struct message){.kind = MESSAGE_ALL_KEPT});
}

void report_load(struct repository *repository)
{
	const struct node *node = repository->node;

	/* A report goes with every second heartbeat's answer, so that they share a packet. */
	if (node->now - repository->load_reported_at < load_report_spacing(node->stale_after))
		return;
	repository->load_reported_at = node->now;
	struct node_stats stats = node_stats(node);

	repository_tell_source(repository, &(struct message){MESSAGE_LOAD, .load = stats.load});
}

void report_overload(struct membership *membership, nanos lag)
{
	repository_tell_source(repository_of(membership),
	                       &(struct message){MESSAGE_OVERLOAD, .overload.lag = lag});
}
