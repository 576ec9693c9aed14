#include "query/optimiser/hierarchy.h"

#include <math.h>

static struct cluster *cluster_new(void)
{
	struct cluster *cluster = g_new0(struct cluster, 1);

	cluster->children = g_ptr_array_new();
	return cluster;
}

static void cluster_free(struct cluster *cluster)
{
	for (guint i = 0; cluster->children && i < cluster->children->len; i++)
		cluster_free(cluster->children->pdata[i]);
	g_clear_pointer(&cluster->children, g_ptr_array_unref);
	g_free(cluster);
}

static struct cluster *child_at(const struct cluster *cluster, guint i)
{
	return cluster->children->pdata[i];
}

static void adopt(struct cluster *cluster, struct cluster *child)
{
	if (cluster->children->len == 0)
		cluster->coordinator = child->coordinator;
	g_ptr_array_add(cluster->children, child);
	child->parent = cluster;
}

struct hierarchy *hierarchy_new(const struct delays *delays, unsigned cluster_limit)
{
	struct hierarchy *hierarchy = g_new(struct hierarchy, 1);

	g_assert(cluster_limit >= SMALLEST_CLUSTER_LIMIT);
	*hierarchy = (struct hierarchy){*delays, cluster_limit, cluster_new(),
	                                g_hash_table_new(g_int64_hash, g_int64_equal)};
	return hierarchy;
}

void hierarchy_free(struct hierarchy *hierarchy)
{
	g_hash_table_unref(hierarchy->nodes);
	cluster_free(hierarchy->top);
	g_free(hierarchy);
}

/* The delays between all the cluster's children, row by row. The caller frees them. */
static double *measure(const struct hierarchy *hierarchy, const struct cluster *cluster)
{
	size_t count = cluster->children->len;
	double *delays = g_new0(double, (count * count));

	for (guint a = 0; a < count; a++)
		for (guint b = 0; b < a; b++)
			delays[a * count + b] = delays[b * count + a] =
				hierarchy_delay(hierarchy, child_at(cluster, a)->coordinator,
			                        child_at(cluster, b)->coordinator);
	return delays;
}

/* The total delay, if each child goes to the nearer of two centres. */
static double spread(const double *from_one, const double *from_other, size_t count)
{
	double total = 0;

	for (size_t i = 0; i < count; i++)
		total += MIN(from_one[i], from_other[i]);
	return total;
}

/* Makes the most central child's coordinator the coordinator of the cluster. */
static void elect(const struct hierarchy *hierarchy, struct cluster *cluster)
{
	size_t count = cluster->children->len;
	g_autofree double *delays = measure(hierarchy, cluster);
	double least = INFINITY;

	for (guint i = 0; i < count; i++) {
		double total = spread(&delays[i * count], &delays[i * count], count);

		if (total < least) {
			least = total;
			cluster->coordinator = child_at(cluster, i)->coordinator;
		}
	}
}

/* How much nearer a child is to the second of two centres than to the first. */
struct leaning {
	struct cluster *child;
	double amount;
};

static int compare_leanings(gconstpointer a, gconstpointer b)
{
	double left = ((const struct leaning *)a)->amount;
	double right = ((const struct leaning *)b)->amount;

	return (left > right) - (left < right);
}

/* Finds the best two centres, and sorts the children between them. The caller frees the array. */
static GArray *leanings_of(const struct hierarchy *hierarchy, const struct cluster *cluster)
{
	size_t count = cluster->children->len;
	g_autofree double *delays = measure(hierarchy, cluster);
	const double *first = delays, *second = delays;
	GArray *leanings = g_array_new(FALSE, FALSE, sizeof(struct leaning));
	double least = INFINITY;

	for (size_t a = 0; a < count; a++)
		for (size_t b = 0; b < a; b++) {
			double total = spread(&delays[a * count], &delays[b * count], count);

			if (total < least) {
				least = total;
				first = &delays[a * count];
				second = &delays[b * count];
			}
		}
	for (guint i = 0; i < count; i++)
		g_array_append_vals(
			leanings, &(struct leaning){child_at(cluster, i), first[i] - second[i]}, 1);
	g_array_sort(leanings, compare_leanings);
	return leanings;
}

/* Each half gets at least two children, and a quarter of them, so that the hierarchy stays low. */
static void split(struct hierarchy *hierarchy, struct cluster *cluster)
{
	g_autoptr(GArray) leanings = leanings_of(hierarchy, cluster);
	guint count = leanings->len, fewest = MAX(2, count / 4);
	struct cluster *sibling = cluster_new();

	g_ptr_array_set_size(cluster->children, 0);
	for (guint i = 0; i < count; i++) {
		struct leaning leaning = g_array_index(leanings, struct leaning, i);
		bool stays = i < fewest || (i < count - fewest && leaning.amount < 0);

		adopt(stays ? cluster : sibling, leaning.child);
	}
	elect(hierarchy, cluster);
	elect(hierarchy, sibling);
	if (!cluster->parent) {
		hierarchy->top = cluster_new();
		adopt(hierarchy->top, cluster);
	}
	adopt(cluster->parent, sibling);
}

static struct cluster *nearest_child(const struct hierarchy *hierarchy,
                                     const struct cluster *cluster, member_id node)
{
	struct cluster *nearest = NULL;
	double least = INFINITY;

	for (guint i = 0; i < cluster->children->len; i++) {
		double delay = hierarchy_delay(hierarchy, child_at(cluster, i)->coordinator, node);

		if (!nearest || delay < least) {
			least = delay;
			nearest = child_at(cluster, i);
		}
	}
	return nearest;
}

void hierarchy_add(struct hierarchy *hierarchy, member_id node)
{
	hierarchy_remove(hierarchy, node);
	struct cluster *single = g_new0(struct cluster, 1), *cluster = hierarchy->top;

	single->coordinator = node;
	g_hash_table_insert(hierarchy->nodes, &single->coordinator, single);
	while (cluster->children->len > 0 && child_at(cluster, 0)->children)
		cluster = nearest_child(hierarchy, cluster, node);
	adopt(cluster, single);
	for (; cluster && cluster->children->len > hierarchy->cluster_limit;
	     cluster = cluster->parent)
		split(hierarchy, cluster);
}

void hierarchy_remove(struct hierarchy *hierarchy, member_id node)
{
	struct cluster *gone = g_hash_table_lookup(hierarchy->nodes, &node);

	if (!gone)
		return;
	g_hash_table_remove(hierarchy->nodes, &node);
	while (gone->parent != hierarchy->top && gone->parent->children->len == 1)
		gone = gone->parent;
	struct cluster *cluster = gone->parent;

	g_ptr_array_remove(cluster->children, gone);
	cluster_free(gone);
	for (; cluster; cluster = cluster->parent)
		if (cluster->coordinator == node)
			elect(hierarchy, cluster);
}

const struct cluster *hierarchy_find(const struct hierarchy *hierarchy, member_id node)
{
	return g_hash_table_lookup(hierarchy->nodes, &node);
}

bool hierarchy_has(const struct hierarchy *hierarchy, const struct cluster *cluster, member_id node)
{
	const struct cluster *around = hierarchy_find(hierarchy, node);

	while (around && around != cluster)
		around = around->parent;
	return around;
}
