#include "bench/nodes/prices.h"

#include "bench/nodes/protocol.h"

enum { LOWEST_CENTS = 10000, HIGHEST_CENTS = 50000, LONGEST_STEP = 5 };

struct prices {
	const struct recording *trace;
	size_t row;
	size_t items;
	size_t *cents;
	GRand *random;
	GString *text;
};

struct prices *prices_new(size_t items, const struct recording *trace)
{
	struct prices prices = {
		trace, 0, items, g_new(size_t, items), g_rand_new_with_seed(1), g_string_new("")};

	for (size_t item = 0; item < items; item++)
		prices.cents[item] =
			(size_t)g_rand_int_range(prices.random, LOWEST_CENTS, HIGHEST_CENTS);
	return g_memdup2(&prices, sizeof(prices));
}

void prices_free(struct prices *prices)
{
	g_string_free(prices->text, TRUE);
	g_rand_free(prices->random);
	g_free(prices->cents);
	g_free(prices);
}

static struct span format(struct prices *prices, size_t item)
{
	GString *text = g_string_truncate(prices->text, 0);

	digits_append(text, prices->cents[item] / 100, 1);
	g_string_append_c(text, '.');
	digits_append(text, prices->cents[item] % 100, 2);
	return (struct span){text->str, text->len};
}

struct span prices_first(struct prices *prices, size_t item)
{
	return prices->trace ? span_of(prices->trace->first_values[item]) : format(prices, item);
}

struct span prices_next(struct prices *prices, size_t *item)
{
	if (prices->trace) {
		const struct recorded_row *row =
			&prices->trace->rows[prices->row++ % prices->trace->row_count];

		*item = row->item;
		return span_of(row->value);
	}
	uint32_t dice = g_rand_int(prices->random);
	size_t step = 1 + dice / 2 % LONGEST_STEP;

	*item = g_rand_int(prices->random) % prices->items;
	prices->cents[*item] += dice % 2 && prices->cents[*item] > LOWEST_CENTS ? -step : step;
	return format(prices, *item);
}
