#include "net/token/ration.h"

#include <glib.h>

/* How far an account may be overdrawn, which allows for a burst of honest mistakes. */
#define CREDIT (2 * SECOND)

enum { PARTS_FOR_ONE = 20, PARTS_FOR_ALL = 5 };

bool ration_allows(const struct ration *ration, uint32_t address_hash, nanos now)
{
	nanos credit = ration->all > now + CREDIT ? 0 : CREDIT;

	return ration->accounts[address_hash % RATION_ACCOUNTS] <= now + credit;
}

void ration_note_waste(struct ration *ration, uint32_t address_hash, nanos waste, nanos now)
{
	nanos *account = &ration->accounts[address_hash % RATION_ACCOUNTS];
	bool is_short = ration->all > now + CREDIT;

	/* At that price, all the accounts together can spend no more than the share for all. */
	*account = MAX(*account, now) +
	           waste * (is_short ? PARTS_FOR_ALL * RATION_ACCOUNTS : PARTS_FOR_ONE);
	ration->all = MAX(ration->all, now) + waste * PARTS_FOR_ALL;
}
