/*
 * What the files of repository/ share. Each file calls only those before it:
 *
 *   provider, supply            the link to another node, and one item on that link
 *   report, copy, need, news    one item: where it comes from, how tightly, and its updates
 *   refresh, health             events that concern all the items of a provider
 *   patterns, membership        dealings with the source
 *   links, repository           what the rest of the node sees
 */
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
	nanos providers_deadline;         /* when a provider is next retried or tidied away */
	bool is_following;                /* it has been told where the source is */
	char *refusal;
	bool has_logged_cut_off;
	nanos load_reported_at;
	nanos setup_time; /* how long the last link to the source took to open, or 0 */

	nanos leaves_at; /* NEVER until it is asked to leave */

	struct link *redial; /* an attempt to mend the link to the source, or NULL */
	uint64_t redials;    /* since the start */

	TAILQ_HEAD(, copy) unreported; /* their needs wait for room on the link to the source */
	nanos reports_at;
	struct job restating;       /* see report_unmet_needs() */
	struct table_walk restated; /* the copies that this job has come to */
	bool is_leaf;               /* it ran short of memory for what it relayed */

	uint64_t last_request;

	/* From each watch whose first matches are still coming, to its number. */
	GHashTable *unfinished_watches;
	guint last_watch;

	struct refresh refresh;
	/* A new era starts when the node joins, gets a new leader, or loses its membership. */
	uint32_t era;
	uint32_t membership_began; /* the era in which it last joined or lost its membership */
	uint32_t sequences_began;  /* the era since which the source's sequences have only risen */
	uint64_t lineage;          /* of the latest welcome */
	bool owes_all_kept;        /* a new leader is waiting for MESSAGE_ALL_KEPT */
	nanos mended_at;
};

static inline struct repository *repository_of(const struct membership *membership)
{
	return (struct repository *)membership;
}

/* Whether the node is still a member, as far as it knows, but its link to the source is broken. */
static inline bool repository_is_cut_off(const struct repository *repository)
{
	const struct link *link = repository->membership.source;

	return link && link_is_broken(link);
}

/* Does nothing until the source has welcomed the node, which then says everything again. */
void repository_tell_source(struct repository *repository, const struct message *message);
