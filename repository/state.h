/* What the files of repository/ share. */
#pragma once

#include "core/clients/clients.h"
#include "core/link/link.h"
#include "core/state/item.h"
#include "repository/refresh.h"
#include "repository/repository.h"

struct repository {
	struct membership membership;
	struct node *node;
	char *overlay;
	char *name;
	char *address;
	GRand *random;

	struct provider *source;
	TAILQ_HEAD(, provider) providers; /* the source is the first */
	nanos providers_deadline;         /* when one is to be tried again, or tidied away */
	bool is_following;                /* it has been told where the source is */
	char *refusal;
	bool is_known_cut_off; /* the log has said so */
	nanos load_reported_at;
	nanos setup_time; /* that the last link to the source took to open, or 0 */

	nanos leaves_at; /* NEVER until it is asked to leave */

	struct link *redial; /* an attempt to mend the link to the source, or NULL */
	uint64_t redials;    /* since the start */

	TAILQ_HEAD(, copy) unreported; /* whose needs wait for room on the link to the source */
	nanos reports_at;
	struct job restating;
	struct table_walk restated; /* the copies that this job has come to */
	bool is_leaf;               /* it ran short of memory for what it relayed */

	uint64_t last_request;

	GHashTable
		*unfinished_watches; /* the number of each whose first matches are still coming */
	guint last_watch;

	struct refresh refresh;
	uint32_t era; /* rises as each membership begins, passes to a new leader, or ends */
	uint32_t membership_began; /* the latest era that was not one of a new leader */
	uint32_t sequences_began;  /* the era since which the source's sequences have only risen */
	uint64_t lineage;          /* of the latest welcome */
	bool owes_all_kept;
	nanos mended_at;
};

static inline struct repository *repository_of(const struct membership *membership)
{
	return (struct repository *)membership;
}

/* It is still a member, as far as it knows, but its link to the source is broken. */
static inline bool repository_is_cut_off(const struct repository *repository)
{
	const struct link *link = repository->membership.source;

	return link && link_is_broken(link);
}

/* Does nothing until the source has welcomed it: the welcome makes it say everything again. */
void repository_tell_source(struct repository *repository, const struct message *message);
