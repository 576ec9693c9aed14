#include "lab/profile.h"

#include <math.h>

/* Steps are counted by their power of ten and first two digits, which bounds the memory. */
enum { PER_DECADE = 100, LOWEST_POWER = -330 };

static int bucket_of(double step)
{
	double power = floor(log10(step));
	double digits = round(step / pow(10, power) * 10);

	return (int)(power - LOWEST_POWER) * PER_DECADE +
	       (digits < 100 ? (int)digits : PER_DECADE + 10);
}

static double step_of(int bucket)
{
	int power = bucket / PER_DECADE + LOWEST_POWER;

	return bucket % PER_DECADE * pow(10, power - 1);
}

static int compare_buckets(const void *a, const void *b)
{
	return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static double distance(const struct value *a, const struct value *b)
{
	fixed difference;

	if (a->kind != VALUE_EXACT || b->kind != VALUE_EXACT ||
	    __builtin_sub_overflow(a->amount, b->amount, &difference))
		return fabs(value_to_double(a) - value_to_double(b));
	return fabs(fixed_to_double(difference));
}

static void count_step(struct item_profile *item, double step)
{
	if (!isnormal(step))
		return;
	void *bucket = GINT_TO_POINTER(bucket_of(step));
	size_t count = GPOINTER_TO_SIZE(g_tree_lookup(item->steps, bucket));

	g_tree_insert(item->steps, bucket, GSIZE_TO_POINTER(count + 1));
	item->largest_step = MAX(item->largest_step, step);
}

static void update_copies(const struct profile *profile, struct item_profile *item,
                          const struct value *value)
{
	g_auto(decimal_type) sample = {0};

	decimal_read(&sample, value);
	for (size_t i = 0; i < profile->tolerance_count; i++) {
		struct profile_copy *copy = &item->copies[i];
		bool is_first = copy->updates == 0;

		if (is_first || !tolerance_is_met(&profile->tolerances[i], &copy->held, value)) {
			copy->held = *value;
			copy->updates++;
		}
		copy->estimates += estimator_take(&copy->estimator, &sample) || is_first;
	}
}

static void observe(const struct profile *profile, struct item_profile *item,
                    const struct value *value)
{
	bool is_first = item->rows++ == 0;

	if (value_same(&item->latest, value))
		return;
	double number = value->kind == VALUE_EXACT ? fixed_to_double(value->amount)
	                                           : value_to_double(value);

	item->changes += !is_first;
	item->low = fmin(item->low, number);
	item->high = fmax(item->high, number);
	count_step(item, distance(&item->latest, value));
	item->latest = *value;
	update_copies(profile, item, value);
}

static struct item_profile item_profile_new(const char *const *tolerances, size_t tolerance_count)
{
	struct profile_copy *copies = g_new0(struct profile_copy, tolerance_count);

	for (size_t i = 0; i < tolerance_count; i++)
		estimator_init(&copies[i].estimator, tolerances[i]);
	return (struct item_profile){
		.low = NAN, .high = NAN, .steps = g_tree_new(compare_buckets), .copies = copies};
}

struct profile *profile_new(struct trace *trace, const char *const *tolerances, GError **error)
{
	size_t count = trace_item_count(trace);
	struct profile *profile = g_malloc(sizeof(*profile) + count * sizeof(*profile->items));
	struct trace_row row;
	GError *failure = NULL;

	profile->count = count;
	profile->tolerance_count = g_strv_length((char **)tolerances);
	profile->tolerances = g_new(struct tolerance, profile->tolerance_count);
	for (size_t i = 0; tolerances[i]; i++)
		tolerance_parse(&profile->tolerances[i], tolerances[i], strlen(tolerances[i]),
		                NULL);
	for (size_t i = 0; i < count; i++)
		profile->items[i] = item_profile_new(tolerances, profile->tolerance_count);
	while (trace_next(trace, &row, &failure))
		observe(profile, &profile->items[row.index], &row.value);
	if (!failure)
		return profile;
	g_propagate_error(error, failure);
	profile_free(profile);
	return NULL;
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->count; i++) {
		g_tree_unref(profile->items[i].steps);
		for (size_t j = 0; j < profile->tolerance_count; j++)
			estimator_clear(&profile->items[i].copies[j].estimator);
		g_free(profile->items[i].copies);
	}
	g_free(profile->tolerances);
	g_free(profile);
}

double profile_step(const struct item_profile *item, double share)
{
	size_t total = 0;
	size_t passed = 0;

	for (GTreeNode *node = g_tree_node_first(item->steps); node; node = g_tree_node_next(node))
		total += GPOINTER_TO_SIZE(g_tree_node_value(node));
	for (GTreeNode *node = g_tree_node_first(item->steps); node;
	     node = g_tree_node_next(node)) {
		passed += GPOINTER_TO_SIZE(g_tree_node_value(node));
		if ((double)passed >= share * (double)total)
			return MIN(step_of(GPOINTER_TO_INT(g_tree_node_key(node))),
			           item->largest_step);
	}
	return 0;
}
