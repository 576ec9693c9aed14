#include "source/shortage.h"

#include "core/state/memory.h"

static void tell(struct member *member, bool is_short)
{
	member->knows_of_shortage = is_short;
	link_send(member->link, &(struct message){MESSAGE_SHORTAGE, .shortage.is_short = is_short});
}

bool shortage_announce(struct member *member, const GError *error)
{
	if (error->domain != MEMORY_ERROR)
		return false;
	if (!member->knows_of_shortage) {
		node_log(member->source->node, "cannot give more items to %s: %s", member->name,
		         error->message);
		tell(member, true);
	}
	return true;
}

void shortage_check(struct source *source)
{
	if (!memory_has_room(source->node, MEMORY_FOR_NEW_WORK, 0, NULL))
		return;
	for (guint i = 0; i < source->members->len; i++) {
		struct member *member = source->members->pdata[i];

		if (member->knows_of_shortage)
			tell(member, false);
	}
}
