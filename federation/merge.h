/*
 * Decides which claims a node believes. The claims of one neighbour are taken all together or not
 * at all, so two overlays with rival owners stay wholly apart until one of those is retired.
 */
#pragma once

#include "federation/neighbour.h"

/* Puts the claim in place of any with its name. The federation frees it. */
struct claimant *merge_adopt(struct federation *federation, struct claim *claim);

/* Makes the node's own claim the successor of the one that its store has kept. */
void merge_resume(struct federation *federation, const struct claim *former);

/*
 * Adopts or frees what it can of the offered claims, and takes those out of the array. If any are
 * left it returns false, with an error unless the sources will settle the matter by themselves.
 * `sender` is NULL for the node's own store.
 */
bool merge_offer(struct federation *federation, GPtrArray *offered, const struct neighbour *sender,
                 GError **error);
