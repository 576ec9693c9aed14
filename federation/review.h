/* Acts on whatever has changed among a node's claims and neighbours. */
#pragma once

#include "federation/neighbour.h"

/* Adopts the claims that the neighbour has offered, unless one has a rival or more are coming. */
void review_offers(struct neighbour *neighbour);

/* Brings the links, the neighbours' knowledge, the saved claims and the routes up to date. */
void review_all(struct federation *federation);

/* Gives the claims to the hook of federation_save_with(), once the owners are known. */
void review_save_claims(const struct federation *federation);
