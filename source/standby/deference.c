#include "source/standby/deference.h"

#include "source/standby/state.h"

/* The longest gap between a standby's attempts to dial, which is when an attempt meets silence. */
#define LONGEST_GAP (TAKEOVER_SILENCE + 500 * MILLISECOND)

void deference_start(struct deference *deference, nanos now)
{
	*deference = (struct deference){.until = now + LONGEST_GAP};
}

void deference_hear(struct deference *deference, const struct roster *roster,
                    const struct enlist *enlist, nanos now)
{
	if (enlist->secret != roster->secret || enlist->epoch != roster->epoch)
		return;
	for (unsigned i = 0; i < roster->count; i++) {
		if (roster->replicas[i].identity != enlist->identity)
			continue;
		if (enlist->is_warm)
			deference->until = now + LONGEST_GAP;
		deference->cold[i] = enlist->is_warm ? 0 : enlist->identity;
	}
}

bool deference_is_needless(const struct deference *deference, const struct roster *roster,
                           uint64_t own_identity)
{
	for (unsigned i = 0; i < roster->count; i++) {
		uint64_t identity = roster->replicas[i].identity;

		if (identity != own_identity && identity != deference->cold[i])
			return false;
	}
	return true;
}
