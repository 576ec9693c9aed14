#include "source/advertisements.h"

#include <math.h>

/* These limits bound the work of making one plan. */
enum { MOST_OFFERS_PER_KEY = 64, MOST_OFFERS_PER_PLAN = 256 };

/* The offers whose least key is `key`. */
struct bucket {
	uint64_t key;
	GQueue offers;
	struct advertisements *all;
};

struct advertisements {
	GHashTable *buckets;
};

/* The delay and the radius are in units that any expression with these parts can use. */
struct offer {
	struct bucket *bucket;
	GList in_bucket;
	member_id node;
	/* The delay of a single link that would cost as much as all that feed the result. */
	double delay;
	double radius;
	unsigned key_count;
	uint64_t keys[];
};

struct advertisements *advertisements_new(void)
{
	struct advertisements *all = g_new(struct advertisements, 1);

	all->buckets = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	return all;
}

void advertisements_free(struct advertisements *all)
{
	g_hash_table_unref(all->buckets);
	g_free(all);
}

static bool is_more_than_a_sum(const struct plan_request *request, const struct query_keys *keys,
                               part_set parts)
{
	return keys->whole && parts == request_all_parts(request);
}

/* How much the request's result changes with the value of these parts. */
static double gain_of(const struct plan_request *request, const struct query_keys *keys,
                      part_set parts)
{
	return parts == request_all_parts(request) ? 1 : keys->gain;
}

static struct bucket *bucket_for(struct advertisements *all, const struct offer *offer)
{
	uint64_t least = UINT64_MAX;

	for (unsigned i = 0; i < offer->key_count; i++)
		least = MIN(least, offer->keys[i]);
	struct bucket *bucket = g_hash_table_lookup(all->buckets, &least);

	if (!bucket) {
		bucket = g_memdup2(&(struct bucket){least, .all = all}, sizeof(*bucket));
		g_hash_table_add(all->buckets, bucket);
	}
	return bucket;
}

struct offer *advertise(struct advertisements *all, const struct plan_request *request,
                        const struct query_keys *keys, const struct advertisement *advertisement)
{
	part_set parts = advertisement->parts;
	struct offer *offer = g_malloc(sizeof(*offer) + parts_count(parts) * sizeof(uint64_t));

	*offer = (struct offer){.in_bucket.data = offer,
	                        .node = advertisement->node,
	                        .delay = request_delay_of_cost(request, parts, advertisement->cost),
	                        .radius = advertisement->radius / gain_of(request, keys, parts)};
	if (is_more_than_a_sum(request, keys, parts))
		offer->keys[offer->key_count++] = keys->whole;
	else
		for (; parts; parts &= parts - 1)
			offer->keys[offer->key_count++] = keys->terms[__builtin_ctzll(parts)];
	offer->bucket = bucket_for(all, offer);
	if (offer->bucket->offers.length < MOST_OFFERS_PER_KEY)
		g_queue_push_tail_link(&offer->bucket->offers, &offer->in_bucket);
	else
		g_clear_pointer(&offer, g_free);
	return offer;
}

void offer_withdraw(struct offer *offer)
{
	struct bucket *bucket = offer->bucket;

	g_queue_unlink(&bucket->offers, &offer->in_bucket);
	if (bucket->offers.length == 0)
		g_hash_table_remove(bucket->all->buckets, bucket);
	g_free(offer);
}

/* Returns the request's parts that make up the offer, or none if the offer has any other part. */
static part_set parts_in(const struct offer *offer, const struct plan_request *request,
                         const struct query_keys *keys)
{
	part_set parts = 0;

	if (offer->key_count == 1)
		return offer->keys[0] == keys->whole ? request_all_parts(request) : 0;
	for (unsigned i = 0; i < offer->key_count; i++)
		for (unsigned part = 0; part < request->part_count; part++)
			if (keys->terms[part] == offer->keys[i])
				parts |= (part_set)1 << part;
	bool is_match =
		parts_count(parts) == offer->key_count && !is_more_than_a_sum(request, keys, parts);

	return is_match ? parts : 0;
}

static void collect(const struct advertisements *all, uint64_t key,
                    const struct plan_request *request, const struct query_keys *keys,
                    GArray *found)
{
	const struct bucket *bucket = key ? g_hash_table_lookup(all->buckets, &key) : NULL;

	for (const GList *each = bucket ? bucket->offers.head : NULL;
	     each && found->len < MOST_OFFERS_PER_PLAN; each = each->next) {
		const struct offer *offer = each->data;
		part_set parts = parts_in(offer, request, keys);
		struct advertisement advertisement = {
			parts, offer->node, cbrt(offer->delay * request_variance(request, parts)),
			offer->radius * gain_of(request, keys, parts)};

		if (parts)
			g_array_append_val(found, advertisement);
	}
}

GArray *advertisements_for(const struct advertisements *all, const struct plan_request *request,
                           const struct query_keys *keys)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct advertisement));

	collect(all, keys->whole, request, keys, found);
	for (unsigned i = 0; i < request->part_count; i++)
		collect(all, keys->terms[i], request, keys, found);
	return found;
}
