/*
 * Decides which claims a node believes. The claims of one neighbour are taken all together or not
 * at all, so two overlays with rival owners stay wholly apart until an operator retires one of
 * them.
 */
#pragma once

#include "federation/state.h"

/* Makes it the claim of its name, and takes it over. */
struct claimant *merge_adopt(struct federation *federation, struct claim *claim);

/* Renews the node's own claim, so that it takes the place of the former. */
void merge_succeed(struct federation *federation, const struct claim *former, uint64_t lineage);

/*
 * Adopts or frees what it can of the offered claims, and takes those out of the array. If any are
 * left it returns false, with an error unless the sources will settle the matter by themselves.
 */
bool merge_offer(struct federation *federation, GPtrArray *offered, GError **error);
