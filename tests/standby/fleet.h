/*
 * The replicas of one source on a simulated network, each with a store and a way to a modelled
 * etcd. The fleet is their host, so it holds back their output until they release it.
 */
#pragma once

#include "core/clients/subscriber.h"
#include "lab/sim/network.h"
#include "publishing/session.h"
#include "source/standby/replica.h"
#include "tests/standby/etcd_model.h"
#include "tests/standby/history.h"
#include "tests/store/memory_store.h"

enum { BOXES = 3 };

/* A machine. The replica on it is killed and started again, and its store lasts. */
struct box {
	struct fleet *fleet;
	char address[2];
	struct memory_store *store; /* NULL to run without */
	const char *const *owns;
	const char *const *join;
	const char *definition; /* of the item "D"; or NULL */
	nanos expire_after;     /* of the items "E*"; or 0 */
	nanos detour;           /* added to its delay to and from each repository */
	bool is_cut_from_etcd;
	bool is_deaf_to_etcd; /* its requests take effect, but the answers are lost */

	/* Of the latest process. */
	struct site *site;
	struct replica *replica;
	bool has_been_ready;
	bool is_stopping;

	/* Private. */
	struct journal *journal;
	struct batch *batch; /* that is being written */
	nanos batch_due;
	GHashTable *positions; /* in the log, by the packets that are held back */
	bool is_interrupted;
	const struct etcd_request *request; /* that is under way */
	nanos asked_at;
	nanos request_due; /* at etcd; NEVER once it has got there */
	nanos answer_due;  /* NEVER unless there is one */
	struct etcd_answer answer;
	nanos exits_at;
};

struct fleet {
	struct network *network;
	GRand *random;
	struct history history;
	struct box boxes[BOXES];
	GPtrArray *users;
	GString *log; /* of all nodes */

	struct etcd_model etcd;
	bool is_etcd_down;
	GArray *stray_requests; /* that timed out, and may yet take effect */

	nanos delay;      /* between any two nodes */
	unsigned degree;  /* of the nodes that start from now on */
	bool is_unfenced; /* a fault: nothing is held back */
	unsigned repositories;
	uint64_t sent[MESSAGE_KINDS];
};

struct fleet *fleet_new(uint32_t seed);
void fleet_free(struct fleet *fleet);
void fleet_run_for(struct fleet *fleet, nanos duration);
static inline nanos fleet_now(const struct fleet *fleet)
{
	return network_now(fleet->network);
}

/* Returns the leader that etcd names, whether or not it is running. */
struct box *fleet_leader(struct fleet *fleet);
struct site *fleet_add_repository(struct fleet *fleet, const char *join);

void box_start(struct box *box, bool is_forced);
/* Whatever the box's store has not committed is lost. */
void box_kill(struct box *box);
/* Acts as SIGTERM does. The process ends by itself, a little later. */
void box_stop(struct box *box);
static inline bool box_is_running(const struct box *box)
{
	return box->site && !box->site->is_dead;
}
bool box_is_ready(const struct box *box);

/* A client, which may both read and publish. The history judges the items "h0", "h1" and so on. */
struct user {
	struct subscriber subscriber;
	struct fleet *fleet;
	struct site *site;
	struct box *box;         /* NULL at a repository */
	struct session *session; /* NULL once it is disconnected */
	GQueue held;             /* what its node has told it, and not released */
	int64_t last[HISTORY_ITEMS];
	GHashTable *values; /* the latest text that it has got of each item */
	unsigned nans;
	unsigned replies[WRITE_STATUSES];
};

/* The fleet frees the user. It is disconnected if its node ends, or resets its connections. */
struct user *user_new(struct fleet *fleet, struct site *site);
void user_free(struct user *user);
void user_disconnect(struct user *user);
/* Gives the user what its node has released. */
void user_receive(struct user *user, uint64_t released);

/* A text with a "*" is a pattern, unless it is an expression. */
void user_subscribe(struct user *user, const char *text);
/* The value is NULL to delete the item. Returns false if the node does not take it now. */
bool user_publish(struct user *user, const char *item, const char *value);
/* Publishes the next number. If its own node makes the write, the user reads all items with it. */
void user_exchange(struct user *user, unsigned item);
/* Returns "" if the user has had no value of the item. */
const char *user_value(const struct user *user, const char *item);
