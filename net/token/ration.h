/*
 * Bounds the time that goes into checking signatures which then let nobody in. One address may
 * waste a twentieth of the node's time. While all together waste more than a fifth, an address that
 * has wasted any must wait, so that those with good tokens still get in.
 */
#pragma once

#include "base/nanos.h"

#include <stdbool.h>
#include <stdint.h>

/* Addresses with the same hash share an account. */
enum { RATION_ACCOUNTS = 1024 };

/* All zeros is its start. Each time is when the waste so far will have been made up for. */
struct ration {
	nanos all;
	nanos accounts[RATION_ACCOUNTS];
};

bool ration_allows(const struct ration *ration, uint32_t address_hash, nanos now);
void ration_note_waste(struct ration *ration, uint32_t address_hash, nanos waste, nanos now);
