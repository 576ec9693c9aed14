/* The options and the life of a source that is one of several replicas. */
#pragma once

#include "cli/arguments.h"
#include "net/server.h"

extern const struct command_option standby_option_list[];

struct standby;

/* Exits if the options are wrong. Call it with or without --etcd, before anything is opened. */
void standby_check_options(const struct arguments *arguments);

/*
 * The source's name as a member of other sources' overlays. Replicas share --name, so each adds its
 * address. The caller frees it.
 */
char *standby_member_name(const struct server *server, const struct arguments *arguments);

/* For a source without --etcd. Fails if its store is a replica's, which may be out of date. */
bool standby_go_alone(struct source *source, const struct arguments *arguments, GError **error);

/* Makes the server's source a replica. Its store must have been opened. */
struct standby *standby_start(struct server *server, const struct arguments *arguments,
                              GError **error);
void standby_free(struct standby *standby);

/* Fails if etcd or the leader has refused this replica, and waiting will not help. */
bool standby_check(const struct standby *standby, GError **error);

/*
 * Call after each turn, once the source takes no more writes. Hands over, and then gives its
 * clients a moment to move. Returns true when that is done.
 */
bool standby_leave(struct standby *standby);
