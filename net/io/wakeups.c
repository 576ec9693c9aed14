#include "net/io/wakeups.h"

#include "net/server.h"

#include <event2/event_struct.h>

struct wakeups {
	struct server *server;
	wakeup_handler *handle;
	GHashTable *groups; /* by their times, until those come */
};

struct wakeup_group {
	nanos time;
	TAILQ_HEAD(, wakeup) members;
	struct wakeups *wakeups;
	bool is_due;
	struct event timer;
};

struct wakeups *wakeups_new(struct server *server, wakeup_handler *handle)
{
	struct wakeups wakeups = {server, handle, g_hash_table_new(g_int64_hash, g_int64_equal)};

	return g_memdup2(&wakeups, sizeof(wakeups));
}

void wakeups_free(struct wakeups *wakeups)
{
	g_hash_table_unref(wakeups->groups);
	g_free(wakeups);
}

static void on_due(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct wakeup_group *group = data;

	server_update_time(group->wakeups->server);
	group->is_due = true;
	g_hash_table_remove(group->wakeups->groups, &group->time);
	for (struct wakeup *wakeup; (wakeup = TAILQ_FIRST(&group->members));) {
		TAILQ_REMOVE(&group->members, wakeup, in_group);
		wakeup->group = NULL;
		group->wakeups->handle(wakeup);
	}
	g_free(group);
}

static struct wakeup_group *obtain_group(struct wakeups *wakeups, nanos time)
{
	struct wakeup_group *group = g_hash_table_lookup(wakeups->groups, &time);

	if (group)
		return group;
	struct timeval delay = timeval_from_nanos(time - server_clock());

	group = g_new(struct wakeup_group, 1);
	*group = (struct wakeup_group){.time = time, .wakeups = wakeups};
	TAILQ_INIT(&group->members);
	evtimer_assign(&group->timer, wakeups->server->events, on_due, group);
	evtimer_add(&group->timer, &delay);
	g_hash_table_add(wakeups->groups, group);
	return group;
}

void wakeup_set_by(struct wakeups *wakeups, struct wakeup *wakeup, nanos time)
{
	if (wakeup->group && wakeup->group->time <= time)
		return;
	wakeup_cancel(wakeup);
	wakeup->group = obtain_group(wakeups, time);
	TAILQ_INSERT_TAIL(&wakeup->group->members, wakeup, in_group);
}

void wakeup_cancel(struct wakeup *wakeup)
{
	struct wakeup_group *group = g_steal_pointer(&wakeup->group);

	if (!group)
		return;
	TAILQ_REMOVE(&group->members, wakeup, in_group);
	if (group->is_due || !TAILQ_EMPTY(&group->members))
		return;
	g_hash_table_remove(group->wakeups->groups, &group->time);
	evtimer_del(&group->timer);
	g_free(group);
}
