/* Several sources and repositories as whole nodes, with readers that record what they get. */
#pragma once

#include "core/clients/subscriber.h"
#include "lab/sim/network.h"

/* Each source owns the names that start with its letters, and the last all the rest too. */
enum { SITE_AB, SITE_C, SITE_D, FIRST_REPOSITORY, SITES = FIRST_REPOSITORY + 3 };

struct sites {
	struct network *network;
	struct site *all[SITES]; /* the latest at each address */
	nanos delays[SITES][SITES];
	const char *const *definitions; /* of SITE_D: a name, its expression, and so on, or NULL */
	int64_t work_budget;            /* 0 for the default */
	unsigned degree;                /* enough for all, to begin with */
	enum search_order query_search;
	GPtrArray *readers;
	uint64_t starts;
	struct reader *latest; /* that got a value, or NULL */
	unsigned updates;      /* between nodes */
	nanos usage;           /* the time that those have spent on their way */
	unsigned delegations;  /* times that a node has asked a delegate for its result */
};

struct reader {
	struct subscriber subscriber;
	struct sites *sites;
	struct site *site;
	struct tolerance tolerance;
	struct value held;
	GString *received; /* every value, with spaces between */
	const void *context;
};

/* No node runs yet, and every delay is a millisecond. */
struct sites *sites_new(void);
void sites_free(struct sites *sites);

typedef struct sites sites_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sites_type, sites_free)

void sites_start(struct sites *sites, int index);
/* Starts them all, and lets them join. */
void sites_start_all(struct sites *sites);
/* Its readers go with it. */
void sites_kill(struct sites *sites, int index);
void sites_run_for(struct sites *sites, nanos duration);

/* An empty value deletes the item. Returns false if the source refuses. */
bool sites_write(struct sites *sites, int index, const char *item, const char *value);
/* Takes "A 1 C 2", and gives each to the source with its letter, 10 ms apart. */
void sites_publish(struct sites *sites, const char *pairs);

/* Returns NULL with the error if the node refuses the text. */
struct reader *sites_read(struct sites *sites, int index, const char *text, GError **error);

static inline int site_of_item(const char *item)
{
	return CLAMP(item[0] - 'B', SITE_AB, SITE_D);
}
