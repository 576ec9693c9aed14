/* The reads of a transaction. Those that are fetched together see the items at one instant. */
#pragma once

#include "net/resp/client.h"

struct read {
	struct span subscription; /* ITEM@TOLERANCE, which must outlast the list */
	/* The rest are private, and start as NULL. */
	struct channel *expression; /* held from its parsing until the fetch starts */
	struct fetch *fetch;
	GError *error; /* why there is no fetch */
};

typedef void reads_done(struct resp_client *client);

struct read_list {
	GArray *all; /* of struct read, to which the owner appends */

	/* The rest are private, and describe the reads that are being fetched. */
	struct resp_client *client;
	struct job parsing;
	guint first;
	guint unparsed;
	guint end;
	guint awaited; /* values that have yet to come */
	reads_done *done;
};

void read_list_init(struct read_list *list, struct resp_client *client);
/* Also stops any fetching. */
void read_list_clear(struct read_list *list);

/*
 * Fetches the reads from `first` up to `end`. Returns true if that is done. Otherwise `done` is
 * called once, from the loop, where it may clear the list.
 */
bool read_list_fetch(struct read_list *list, guint first, guint end, reads_done *done);

static inline bool read_list_is_waiting(const struct read_list *list)
{
	return list->awaited > 0 || job_is_waiting(&list->parsing);
}

/* Writes their values, or the error of the first that was refused. */
void read_list_reply(const struct read_list *list, guint first, guint end, bool as_array);
