/* A transit-stub network, as GT-ITM makes them: nodes in sites, and sites in distant regions. */
#pragma once

#include "query/optimiser/hierarchy.h"

struct internet;

/* The nodes are numbered from 1, and are spread evenly over 16 sites in 4 regions. */
struct internet *internet_new(unsigned node_count, GRand *random);
void internet_free(struct internet *internet);

typedef struct internet internet_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(internet_type, internet_free)

/* In seconds, between two different nodes. */
double internet_delay(const struct internet *internet, member_id a, member_id b);

/* A hierarchy of all the nodes. The caller frees it before the network. */
struct hierarchy *internet_cluster(struct internet *internet, unsigned cluster_limit);
