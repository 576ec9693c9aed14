/* Whole nodes on virtual time, which are started by lines like their commands. */
#pragma once

#include "core/clients/subscriber.h"
#include "lab/sim/network.h"
#include "tests/support/testing.h"

struct world {
	struct network *network;
	GHashTable *sites; /* the latest at each address */
	GHashTable *disks; /* the saved claims, by the name after "data=" */
	GPtrArray *listeners;
	GString *log;
	uint32_t starts;
	void (*sent)(struct world *world, const struct journey *journey);
};

struct listener {
	struct subscriber subscriber;
	struct site *site;
	GHashTable *received; /* by item, a GString of its values with spaces between */
};

int world_set_up(void **state);
int world_tear_down(void **state);
#define world_test(test) cmocka_unit_test_setup_teardown(test, world_set_up, world_tear_down)

/*
 * Starts "ADDRESS [source=NAME] [owns=A,B] [join=A,B] [data=DISK] [degree=N] [nat]". Without
 * "source" it is a repository.
 */
struct site *world_launch(struct world *world, const char *line);
/* The same, and then a second passes, by when it must have started. */
struct site *world_start(struct world *world, const char *line);
/* The same for one that must be refused. It is then killed, as the program would end. */
void world_assert_refused(struct world *world, const char *line, const char *cause);

struct site *world_site(const struct world *world, const char *address);
void world_kill(struct world *world, const char *address);
void world_run_for(struct world *world, nanos duration);

/* At a source. These return the error, or "" for none, until the next call. */
const char *world_publish(struct world *world, const char *address, const char *item,
                          const char *value);
const char *world_retire(struct world *world, const char *address, const char *source);
const char *world_try_to_listen(struct world *world, const char *address, const char *channel);

/* A text with a "*" that is no expression is a pattern. */
struct listener *world_listen(struct world *world, const char *address, const char *channel);
/* The item of any expression is "=". */
const char *listener_received(const struct listener *listener, const char *item);
const char *listener_latest(const struct listener *listener, const char *item);

/* The name of the source that the node gives the item to, or "". */
const char *world_owner(const struct world *world, const char *address, const char *item);
