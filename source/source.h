/* The node that takes published values. Its values are exact, and it runs the layout builder. */
#pragma once

#include "core/link/link_status.h"
#include "core/node.h"
#include "layout/layout.h"
#include "query/optimiser/optimiser.h"

struct source;

struct source_options {
	struct node_options node; /* for whoever makes the node */
	const char *name;         /* NULL for the default */
	struct layout_options layout;
	enum tagging tagging;
	uint64_t epoch;      /* not 0, and different each time that a source starts */
	const char *address; /* where others reach it */
	/* How many members a newcomer measures before it is placed; 0 for the default. */
	unsigned first_probes;
	enum search_order query_search;
	/* The size of a cluster in the hierarchy of query planning; 0 for the default. */
	unsigned cluster_limit;
	bool only_explicit_holds; /* streaming an item does not make a connection hold it */
};

/* The node frees the source, which must be the first of its memberships. */
struct source *source_new(struct node *node, const struct source_options *options);
struct membership *source_membership(struct source *source);

/* Adds to the options in which the replicas of a source must agree. */
void source_note_setting(struct source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Call the first when names may be changing owner, and the second when that is decided. The second
 * deletes the lost items in slices. Until it is done, each write asks node_route() whether the name
 * is still this source's.
 */
void source_doubt_ownership(struct source *source);
void source_drop_lost_items(struct source *source, bool owns_all);

/* Items that match go NaN when nobody has published them for `silence`. The first rule wins. */
bool source_expire_after(struct source *source, struct span pattern, nanos silence, GError **error);

/* Items that match are deleted once they have been NaN for `duration`. The first rule wins. */
bool source_forget_after(struct source *source, struct span pattern, nanos duration,
                         GError **error);

/* Gives an expression a name, and keeps it running with or without subscribers. */
bool source_define(struct source *source, struct span name, struct span expression, GError **error);
const GPtrArray *source_defined_names(const struct source *source);
/* The expression that a name is defined as, or NULL. */
const char *source_definition(const struct source *source, const char *name);

/*
 * Publishes a value that nobody holds; source/publish.h has the other ways. Returns how many
 * clients and dependents follow the item here, or -1 with the error.
 */
long source_publish(struct source *source, struct span name, const struct value *value,
                    GError **error);

struct member_status {
	const char *name;
	const char *address;
	unsigned level;
	struct load load; /* as last reported */
	struct rates rates;
	GArray *links; /* struct link_status, to its dependents */
};

/*
 * The overlay as an array of struct member_status, the source first, for one item or (NULL) for
 * all. The caller unrefs it, and the strings last until the next call into the node.
 */
GArray *source_overlay(const struct source *source, const char *item_name);
/* Fills in the addresses of up to `most` nodes, spread over the overlay. Returns how many. */
size_t source_sample_addresses(const struct source *source, uint32_t random, const char **addresses,
                               size_t most);

/* How many probes the source orders in a second, once every pair of repositories is measured. */
double source_probe_rate(const struct source *source);
