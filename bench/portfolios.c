/*
 * The network usage of a portfolio whose stocks are at several sources, beside that of sending each
 * stock to the reader. Whole nodes play a trace in the simulator, at random places in an internet.
 */
#include "bench/support/harness.h"
#include "core/clients/subscriber.h"
#include "lab/plans/internet.h"
#include "lab/sim/upkeep.h"

#include <math.h>
#include <stdlib.h>

#define TOLERANCE "@0.05%"
#define SHARE 0.0005

enum { PLACES = 128, MOST_SOURCES = 5, PORTFOLIOS = 5, MONEY_IN_A_STOCK = 100000 };

static const unsigned stock_counts[] = {10, 20, 50, 100};
static const unsigned source_counts[] = {2, 3, MOST_SOURCES};

struct stock {
	char *name; /* NULL unless the portfolio has it */
	unsigned source;
	double shares;
	double price;
	double sent; /* by a bare deadband */
};

/* Node 0 is the reader's, and the others are the sources. */
struct portfolio {
	struct internet *internet;
	member_id places[1 + MOST_SOURCES];
	unsigned source_count;
	size_t stock_count;
	struct stock *stocks; /* by the trace's index */
};

/* Usage is the sum of the delays of all messages, in seconds. */
struct outcome {
	double usage;
	double deadband_usage;
	double loss; /* the share of the time that the reader's total was outside the tolerance */
};

struct run {
	struct subscriber reader;
	struct portfolio *portfolio;
	struct network *network;
	struct site *sites[1 + MOST_SOURCES];
	double truth;
	double held; /* NAN if the reader follows the stocks */
	nanos judged_until;
	struct outcome outcome;
};

static double delay_between(const struct portfolio *portfolio, unsigned a, unsigned b)
{
	return internet_delay(portfolio->internet, portfolio->places[a], portfolio->places[b]);
}

static nanos delay(void *run, const struct site *from, const struct site *to)
{
	return (nanos)(SECOND * delay_between(((struct run *)run)->portfolio,
	                                      GPOINTER_TO_UINT(from->owner),
	                                      GPOINTER_TO_UINT(to->owner)));
}

static void count_message(void *run, const struct journey *journey)
{
	if (!upkeep_includes(journey->message))
		((struct run *)run)->outcome.usage +=
			nanos_to_seconds(journey->arrival - journey->sent);
}

static void judge(struct run *run)
{
	nanos now = network_now(run->network);

	if (!(fabs(run->held - run->truth) < SHARE * run->held))
		run->outcome.loss += (double)(now - run->judged_until);
	run->judged_until = now;
}

static bool deliver(struct subscriber *reader, const struct delivery *delivery)
{
	struct run *run = OWNER_OF(reader, struct run, reader);

	judge(run);
	if (name_is_expression(delivery->item))
		run->held = g_ascii_strtod(delivery->reading->value.text, NULL);
	return true;
}

static void start_node(struct run *run, unsigned index)
{
	g_autofree char *name = g_strdup_printf("s%u/", index);
	struct source_options source = {.name = name, .epoch = index, .address = name};
	struct site_options options = {.node.degree = PLACES,
	                               .address = name,
	                               .join = (const char *[]){index == 1 ? NULL : "s1/", NULL},
	                               .source = index > 0 ? &source : NULL,
	                               .owns = (const char *[]){name, NULL},
	                               .seed = index};

	run->sites[index] = network_add(run->network, &options, GUINT_TO_POINTER(index));
	network_run_until(run->network, network_now(run->network) + 2 * SECOND);
}

static void subscribe(struct run *run, const char *item)
{
	g_autofree char *text = g_strconcat(item, TOLERANCE, NULL);
	struct node *node = site_enter(run->sites[0]);
	GError *error = NULL;
	struct channel *channel = channel_open(node, CHANNEL_ITEM, span_of(text), &error);

	harness_check(error);
	subscriber_add(&run->reader, channel);
	channel_unref(node, channel);
}

static void follow(struct run *run, bool combines)
{
	static const struct subscriber_kind kind = {.deliver = deliver};
	g_autoptr(GString) sum = g_string_new(NULL);

	subscriber_init(&run->reader, run->sites[0]->node, &kind);
	for (size_t i = 0; i < run->portfolio->stock_count; i++) {
		struct stock *stock = &run->portfolio->stocks[i];

		stock->price = stock->sent = 0;
		if (stock->name && combines)
			g_string_append_printf(sum, "%c%.0f*\"%s\"", sum->len ? '+' : '=',
			                       stock->shares, stock->name);
		else if (stock->name)
			subscribe(run, stock->name);
	}
	if (combines)
		subscribe(run, sum->str);
}

static void publish(struct run *run, struct stock *stock, const struct value *value)
{
	struct site *site = run->sites[stock->source];
	double price = value_to_double(value);
	GError *error = NULL;

	judge(run);
	run->truth += stock->shares * (price - stock->price);
	stock->price = price;
	if (fabs(price - stock->sent) >= SHARE * stock->sent) {
		stock->sent = price;
		run->outcome.deadband_usage += delay_between(run->portfolio, stock->source, 0);
	}
	site_enter(site);
	source_publish(site->source, span_of(stock->name), value, &error);
	harness_check(error);
}

static struct outcome play(struct portfolio *portfolio, const GArray *rows, bool combines)
{
	struct run run = {.portfolio = portfolio, .held = NAN};
	const struct trace_row *first = (const void *)rows->data;

	run.network = network_new(
		&(struct network_hooks){&run, delay, count_message, .delays_are_fixed = true});
	for (unsigned i = 1; i <= portfolio->source_count + 1; i++)
		start_node(&run, i % (portfolio->source_count + 1));
	nanos start = run.judged_until = network_now(run.network);

	run.outcome.usage = 0;
	follow(&run, combines);
	for (const struct trace_row *row = first; row < first + rows->len; row++) {
		if (!portfolio->stocks[row->index].name)
			continue;
		network_run_until(run.network, start + row->time - first->time);
		publish(&run, &portfolio->stocks[row->index], &row->value);
	}
	run.outcome.loss /= (double)(run.judged_until - start);
	site_enter(run.sites[0]);
	subscriber_clear(&run.reader);
	network_free(run.network);
	return run.outcome;
}

static void choose_places(struct portfolio *portfolio, GRand *random)
{
	bool is_taken[PLACES + 1] = {0};

	for (unsigned i = 0; i <= portfolio->source_count;) {
		portfolio->places[i] = (member_id)g_rand_int_range(random, 1, PLACES + 1);
		if (!is_taken[portfolio->places[i]])
			is_taken[portfolio->places[i++]] = true;
	}
}

/* Each has about the same worth at its first price. They are dealt out to the sources in turn. */
static void choose_stocks(struct portfolio *portfolio, const GArray *rows, unsigned count,
                          GRand *random)
{
	for (unsigned chosen = 0; chosen < count;) {
		int index = g_rand_int_range(random, 0, (int)portfolio->stock_count);
		struct stock *stock = &portfolio->stocks[index];

		if (!stock->name) {
			stock->source = 1 + chosen++ % portfolio->source_count;
			stock->name = g_strdup_printf("s%u/%d", stock->source, index);
		}
	}
	for (guint i = rows->len; i-- > 0;) {
		const struct trace_row *row = &g_array_index(rows, struct trace_row, i);

		portfolio->stocks[row->index].shares =
			ceil(MONEY_IN_A_STOCK / value_to_double(&row->value));
	}
}

static void add_outcome(struct outcome *total, struct outcome outcome)
{
	total->usage += outcome.usage;
	total->deadband_usage += outcome.deadband_usage;
	total->loss += outcome.loss / PORTFOLIOS;
}

static void measure(json_object *row, struct portfolio portfolio, const GArray *rows,
                    unsigned stocks, GRand *random)
{
	struct outcome apart = {0}, combined = {0};

	for (int i = 0; i < PORTFOLIOS; i++) {
		portfolio.stocks = g_new0(struct stock, portfolio.stock_count);
		choose_places(&portfolio, random);
		choose_stocks(&portfolio, rows, stocks, random);
		add_outcome(&apart, play(&portfolio, rows, false));
		add_outcome(&combined, play(&portfolio, rows, true));
		for (size_t j = 0; j < portfolio.stock_count; j++)
			g_free(portfolio.stocks[j].name);
		g_free(portfolio.stocks);
	}
	json_put_count(row, "stocks", stocks);
	json_put_count(row, "sources", portfolio.source_count);
	harness_add_figure(row, "each_stock", apart.usage / PORTFOLIOS);
	harness_add_figure(row, "deadband", apart.deadband_usage / PORTFOLIOS);
	harness_add_figure(row, "portfolio", combined.usage / PORTFOLIOS);
	harness_add_figure(row, "of_each_stock_percent", 100 * combined.usage / apart.usage);
	harness_add_figure(row, "of_deadband_percent", 100 * combined.usage / apart.deadband_usage);
	harness_add_figure(row, "loss_percent", 100 * combined.loss);
}

static GArray *read_prices(struct trace *trace)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct trace_row));
	GError *error = NULL;

	for (struct trace_row row; trace_next(trace, &row, &error);) {
		harness_require(value_is_number(&row.value) && value_to_double(&row.value) > 0,
		                "the trace must have only prices above 0");
		g_array_append_val(rows, row);
	}
	harness_check(error);
	return rows;
}

int main(int count, char **words)
{
	uint32_t seed = count > 1 ? (uint32_t)strtoul(words[1], NULL, 10) : 1;
	const struct trace_recipe recipe = {
		.items = 100, .duration = 1000 * SECOND, .rate = 1, .seed = seed};
	struct trace *trace = harness_open_trace(count > 2 ? words[2] : NULL, &recipe);
	g_autoptr(GArray) rows = read_prices(trace);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(internet_type) internet = internet_new(PLACES, random);
	json_object *results = json_object_new_array();
	struct portfolio portfolio = {.internet = internet, .stock_count = trace_item_count(trace)};

	for (size_t i = 0, stocks = 0;
	     i < G_N_ELEMENTS(stock_counts) && stocks < portfolio.stock_count; i++) {
		stocks = MIN(stock_counts[i], portfolio.stock_count);
		for (size_t j = 0; j < G_N_ELEMENTS(source_counts) && source_counts[j] <= stocks;
		     j++) {
			portfolio.source_count = source_counts[j];
			measure(harness_add_row(results), portfolio, rows, (unsigned)stocks,
			        random);
		}
	}
	harness_print(results);
	json_object_put(results);
	trace_free(trace);
}
