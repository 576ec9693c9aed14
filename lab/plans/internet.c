#include "lab/plans/internet.h"

#include <math.h>

enum { REGIONS = 4, SITES = 16 };

/* Positions and delays are in milliseconds. */
struct internet {
	double region_x[REGIONS];
	double region_y[REGIONS];
	double site_to_region[SITES];
	double *node_to_site;
	unsigned node_count;
};

struct internet *internet_new(unsigned node_count, GRand *random)
{
	struct internet *internet = g_new(struct internet, 1);

	for (int region = 0; region < REGIONS; region++) {
		internet->region_x[region] = g_rand_double_range(random, 0, 100);
		internet->region_y[region] = g_rand_double_range(random, 0, 100);
	}
	for (int site = 0; site < SITES; site++)
		internet->site_to_region[site] = g_rand_double_range(random, 2, 10);
	internet->node_count = node_count;
	internet->node_to_site = g_new(double, node_count + 1);
	for (unsigned node = 1; node <= node_count; node++)
		internet->node_to_site[node] = g_rand_double_range(random, 0.5, 2);
	return internet;
}

void internet_free(struct internet *internet)
{
	g_free(internet->node_to_site);
	g_free(internet);
}

double internet_delay(const struct internet *internet, member_id a, member_id b)
{
	double delay = internet->node_to_site[a] + internet->node_to_site[b];

	if (a % SITES != b % SITES)
		delay += internet->site_to_region[a % SITES] + internet->site_to_region[b % SITES];
	delay += hypot(internet->region_x[a % REGIONS] - internet->region_x[b % REGIONS],
	               internet->region_y[a % REGIONS] - internet->region_y[b % REGIONS]);
	return delay / 1000;
}

static double delay_between(void *internet, member_id a, member_id b)
{
	return internet_delay(internet, a, b);
}

struct hierarchy *internet_cluster(struct internet *internet, unsigned cluster_limit)
{
	struct hierarchy *hierarchy =
		hierarchy_new(&(struct delays){internet, delay_between}, cluster_limit);

	for (member_id node = 1; node <= internet->node_count; node++)
		hierarchy_add(hierarchy, node);
	return hierarchy;
}
