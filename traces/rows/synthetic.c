/* Each stock has a turn in every period, at its own offset, and moves in some of them. */
#include "traces/rows/stream.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct stock {
	int64_t cents;
	double move_chance; /* the chance that it moves in one turn */
	double spread;      /* the scale of a move, in cents beyond the first */
};

struct market {
	struct trace_recipe recipe;
	struct stock *stocks;
	GRand *timing;
	GRand *moves; /* separate, so that measure() can count rows without making prices */
	uint64_t turn;
};

static struct market *market_new(const struct trace_recipe *recipe)
{
	struct market *market = g_new(struct market, 1);

	*market = (struct market){*recipe, g_new(struct stock, recipe->items),
	                          g_rand_new_with_seed(recipe->seed),
	                          g_rand_new_with_seed(~recipe->seed), 0};
	for (size_t i = 0; i < recipe->items; i++) {
		double dollars = 15 * pow(10, g_rand_double(market->moves));

		market->stocks[i].cents = llround(dollars * 100);
		market->stocks[i].move_chance = g_rand_double_range(market->moves, 0.15, 0.85);
		market->stocks[i].spread = 0.4 + dollars / 80;
	}
	return market;
}

static void market_free(void *state)
{
	struct market *market = state;

	g_rand_free(market->timing);
	g_rand_free(market->moves);
	g_free(market->stocks);
	g_free(market);
}

static bool next_turn(struct market *market, struct trace_row *row)
{
	const struct trace_recipe *recipe = &market->recipe;

	if (market->turn < recipe->items) {
		row->index = market->turn++;
		row->time = 0;
		return true;
	}
	do {
		double periods = (double)(market->turn + 1) / (double)recipe->items - 1;

		row->index = market->turn++ % recipe->items;
		row->time = (nanos)ceil(periods / recipe->rate * 1e6 - 1e-3) * MICROSECOND;
		if (row->time > recipe->duration)
			return false;
	} while (g_rand_double(market->timing) >= market->stocks[row->index].move_chance);
	return true;
}

static void move(struct stock *stock, GRand *random)
{
	int64_t step = 1 + (int64_t)(-log1p(-g_rand_double(random)) * stock->spread);

	stock->cents += g_rand_boolean(random) || step >= stock->cents ? step : -step;
}

static bool market_next(void *state, struct trace_row *row, GError **error)
{
	struct market *market = state;
	char price[sizeof("-92233720368547758.-07")];

	if (!next_turn(market, row))
		return false;
	struct stock *stock = &market->stocks[row->index];

	if (market->turn > market->recipe.items)
		move(stock, market->moves);
	int length = snprintf(price, sizeof(price), "%" PRId64 ".%02" PRId64, stock->cents / 100,
	                      stock->cents % 100);

	return value_parse(&row->value, price, (size_t)length, error);
}

static struct trace_extent measure(const struct trace_recipe *recipe)
{
	struct market *market = market_new(recipe);
	struct trace_extent extent = {0};
	struct trace_row row;

	while (next_turn(market, &row))
		trace_extent_join(&extent, (struct trace_extent){row.time, row.time, 1});
	market_free(market);
	return extent;
}

struct trace *trace_generate(const struct trace_recipe *recipe)
{
	struct catalog *items = catalog_new();

	for (size_t i = 0, index; i < recipe->items; i++) {
		g_autofree char *name = g_strdup_printf("SYN%03zu", i + 1);

		catalog_enter(items, span_of(name), &index, NULL);
	}
	return trace_new((struct row_stream){market_new(recipe), market_next, market_free, true},
	                 items, measure(recipe));
}
