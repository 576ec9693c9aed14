/* A whole overlay in one process, with clients that check everything they are given. */
#pragma once

#include "core/clients/subscriber.h"
#include "core/value/tuple.h"
#include "lab/sim/network.h"

/* With `records_tuple`, overlay_publish() keeps the history of this item too. */
#define TUPLE "=[A,B,C]"

struct overlay {
	struct network *network;
	struct source_options options; /* of the source; repositories get its node options */
	struct site *source;           /* which owns every name that no other does */
	/* The latest site of each source that is not retired. A site's `owner` is its prefix. */
	GPtrArray *other_sources;
	GPtrArray *repositories; /* their sites, dead ones too */
	GPtrArray *clients;
	GHashTable *histories; /* item -> what was published, as struct reading */
	GRand *random;
	nanos shortest_delay; /* a message takes between these two, which begin at 1 ms */
	nanos longest_delay;
	bool is_verbose;  /* VERBOSE=1 prints every message */
	bool forbids_nan; /* other than one that was published */
	bool records_tuple;
	char *violation; /* the first, or NULL */
	unsigned sent_counts[MESSAGE_KINDS];

	void (*arrived)(struct overlay *overlay, const struct journey *journey);
	void (*sent)(struct overlay *overlay, const struct journey *journey);
	void *context;
};

/* One client's copy of one item. */
struct view {
	char *item;
	struct tolerance tolerance;
	struct value held;
	bool is_match;     /* of a pattern */
	guint place;       /* in the item's history, just past the last number that it got */
	GString *received; /* every value, with spaces between */
};

struct client {
	struct subscriber subscriber;
	struct overlay *overlay;
	struct site *site;
	GHashTable *views; /* by "CHANNEL ITEM" */
	bool is_slow;      /* it pauses after each delivery */
	unsigned evictions;
};

/* The source starts at once. A degree of 0 stands for plenty. */
struct overlay *overlay_new(struct source_options options, uint32_t seed);
void overlay_free(struct overlay *overlay);

/* These leave the overlay in *state. In a chain, each repository feeds the next to join. */
struct overlay *overlay_begin(void **state, struct source_options options);
struct overlay *overlay_begin_chain(void **state, enum tagging tagging);
/* Frees the overlay in *state, and fails on any violation. */
int overlay_end(void **state);
#define overlay_test(test) cmocka_unit_test_teardown(test, overlay_end)

/* A random number from 0 up to, but not including, the limit. */
int overlay_random(const struct overlay *overlay, size_t limit);

/* A source's address is always "source". */
void overlay_start_source(struct overlay *overlay);
/* Starts or restarts the source of a prefix, which must last. Its address is "source-PREFIX". */
struct site *overlay_start_other_source(struct overlay *overlay, const char *prefix);
/* Has `site` end the claim of a dead source. Returns false if it will not. */
bool overlay_retire(struct overlay *overlay, struct site *source, struct site *site);
/* The site of the source that owns the item, dead or alive. */
struct site *overlay_owner(const struct overlay *overlay, const char *item);
/* The repositories, dead ones too, and then the sources. The caller unrefs the array. */
GPtrArray *overlay_sites(const struct overlay *overlay);
struct site *overlay_start_repository(struct overlay *overlay, unsigned degree);
/* Starts one with a --want (or NULL), and lets it join. */
struct site *overlay_join(struct overlay *overlay, const char *want);
/* Also frees the site's clients. */
void overlay_kill(struct overlay *overlay, struct site *site);

void overlay_run_for(struct overlay *overlay, nanos duration);
/* Runs until nothing is in flight, but not for so long that needs relax. */
void overlay_drain(struct overlay *overlay);

/* Adds to the item's history, for a change that overlay_publish() does not make. */
void overlay_record(struct overlay *overlay, const char *item, const struct value *value);
void overlay_publish(struct overlay *overlay, const char *item, const char *text);
/* Values with spaces between, each drained before the next. */
void overlay_publish_each(struct overlay *overlay, const char *item, const char *values);
/* What its present owner has for the item. */
const struct value *overlay_truth(const struct overlay *overlay, const char *item);

/* What the node has of the item, or NULL. */
struct item *site_item(const struct site *site, struct span name);
/* The same for its reading, which a source has even of items that nothing follows. */
bool site_reading(const struct site *site, struct span name, struct reading *reading);
/* The name of the membership that the node gives the item to, or NULL. */
const char *site_owner_name(const struct site *site, const char *item);
/* The address of the node that feeds it the item now, or NULL. */
const char *site_provider(const struct site *site, const char *item);

void overlay_violate(struct overlay *overlay, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Every client's copies are within their tolerances now. */
void overlay_check_promise(struct overlay *overlay);
/* Every copy is NaN, or was within its tolerance at some time in the last `window`. */
void overlay_check_honesty(struct overlay *overlay, nanos window);
/* No node has ever exceeded its degree, and no item flows in a cycle. `items` ends with NULL. */
void overlay_check_shape(struct overlay *overlay, const char *const *items);
/* Nor does any by its dependents' account. That lags, so call this when nothing is in flight. */
void overlay_check_degrees(struct overlay *overlay, const char *const *items);

/* Adds a valid channel. A text with a "*" is a pattern, unless it starts with "=". */
void subscribe_to(struct subscriber *subscriber, const char *text);

struct client *client_new(struct overlay *overlay, struct site *site);
void client_free(struct client *client);
/* The channels of its patterns, in an array that the caller frees. */
GPtrArray *client_patterns(const struct client *client);
/* Expects every published item of its "*" patterns, so that one which never comes is noticed. */
void client_expect_matches(struct client *client);
void client_subscribe(struct client *client, const char *text);
void client_unsubscribe(struct client *client, const char *text);
/* A new client with one subscription, drained. */
struct client *client_of(struct overlay *overlay, struct site *site, const char *text);
/* How many of its copies have a value of that kind now. */
unsigned client_count_holding(const struct client *client, enum value_kind kind);
/* What it has had of an item on a channel, with spaces between. */
const char *client_received(const struct client *client, const char *text, const char *item);
