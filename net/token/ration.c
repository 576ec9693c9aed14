#include "net/token/ration.h"

#include <glib.h>

/* How far the share may be overdrawn, which allows for a burst of honest mistakes. */
#define CREDIT (2 * SECOND)

enum { PARTS_OF_THE_TIME = 5 };

static bool is_short(const struct ration *ration, nanos now)
{
	return ration->all > now + CREDIT;
}

bool ration_allows(const struct ration *ration, uint32_t caller_hash, nanos now)
{
	return !is_short(ration, now) || ration->buckets[caller_hash % RATION_BUCKETS] <= now;
}

void ration_note_waste(struct ration *ration, uint32_t caller_hash, nanos waste, nanos now)
{
	/* At this price, all the buckets together can spend no more than the share. */
	ration->buckets[caller_hash % RATION_BUCKETS] =
		now + waste * PARTS_OF_THE_TIME * RATION_BUCKETS;
	ration->all = MAX(ration->all, now) + waste * PARTS_OF_THE_TIME;
}
