#include "bench/soak/readers.h"

#include "core/value/tolerance.h"

#include <stdio.h>

enum { ITEMS = 40, CLIENTS = 60, COPIES_PER_CLIENT = 5, LONGEST_STEP = 5 };

struct price {
	char item[16];
	int cents;
	struct value value;
};

struct copy {
	struct readers *readers;
	const struct price *price;
	struct tolerance tolerance;
	struct value value;
	int64_t time;
};

struct reader {
	struct nearcast *client;
	struct copy copies[COPIES_PER_CLIENT];
};

struct readers {
	struct loop *loop;
	const struct cluster *cluster;
	GRand *random;
	struct nearcast *publisher;
	struct price prices[ITEMS];
	struct reader each[CLIENTS];
	uint64_t deliveries;
};

static void on_update(void *context, const struct nearcast_update *update)
{
	struct copy *copy = context;

	copy->readers->deliveries++;
	if (!value_parse(&copy->value, update->value, update->value_length, NULL))
		loop_fail(copy->readers->loop, "a client got something that is not a value");
	if (!value_is_number(&copy->value))
		return;
	if (update->time < copy->time)
		loop_fail(copy->readers->loop, "a copy went back in time");
	copy->time = update->time;
}

static void follow(struct readers *readers, struct nearcast *client, struct copy *copy, int item)
{
	static const char *const tolerances[] = {"0",   "0.03",  "0.1",  "0.25",
	                                         "0.7", "0.05%", "0.2%", "1%"};
	const char *tolerance = tolerances[g_rand_int(readers->random) % G_N_ELEMENTS(tolerances)];
	bool by_pattern = g_rand_int_range(readers->random, 0, 10) == 0;
	g_autofree char *subscription =
		g_strconcat(readers->prices[item].item, by_pattern ? "*@" : "@", tolerance, NULL);

	*copy = (struct copy){.readers = readers, .price = &readers->prices[item]};
	tolerance_parse(&copy->tolerance, tolerance, strlen(tolerance), NULL);
	if ((by_pattern ? nearcast_subscribe_pattern : nearcast_subscribe)(client, subscription,
	                                                                   on_update, copy))
		loop_fail(readers->loop, nearcast_error(client));
}

static void replace(struct readers *readers, struct reader *reader)
{
	size_t node = g_rand_int(readers->random) % readers->cluster->nodes->len;
	int first_item = g_rand_int_range(readers->random, 0, ITEMS);

	g_clear_pointer(&reader->client, nearcast_free);
	reader->client = loop_connect_roaming(readers->loop, cluster_node(readers->cluster, node));
	for (int i = 0; i < COPIES_PER_CLIENT; i++)
		follow(readers, reader->client, &reader->copies[i], (first_item + i) % ITEMS);
}

struct readers *readers_new(struct loop *loop, const struct cluster *cluster, GRand *random)
{
	struct readers *readers = g_new(struct readers, 1);

	*readers = (struct readers){.loop = loop, .cluster = cluster, .random = random};
	readers->publisher = loop_connect(loop, cluster_node(cluster, 0));
	for (int i = 0; i < ITEMS; i++) {
		sprintf(readers->prices[i].item, "S%02d", i);
		readers->prices[i].cents = g_rand_int_range(random, 1000, 20000);
	}
	for (int i = 0; i < CLIENTS; i++)
		replace(readers, &readers->each[i]);
	return readers;
}

void readers_free(struct readers *readers)
{
	for (int i = 0; i < CLIENTS; i++)
		nearcast_free(readers->each[i].client);
	nearcast_free(readers->publisher);
	g_free(readers);
}

void readers_publish(struct readers *readers)
{
	for (struct price *price = readers->prices; price < readers->prices + ITEMS; price++) {
		char text[32];

		price->cents += g_rand_int_range(readers->random, -LONGEST_STEP, LONGEST_STEP + 1);
		value_parse(&price->value, text,
		            (size_t)sprintf(text, "%.2f", price->cents / 100.0), NULL);
		if (nearcast_publish(readers->publisher, price->item, text))
			loop_fail(readers->loop, nearcast_error(readers->publisher));
	}
}

void readers_replace_one(struct readers *readers)
{
	replace(readers, &readers->each[g_rand_int(readers->random) % CLIENTS]);
}

size_t readers_violations(const void *readers)
{
	const struct reader *each = ((const struct readers *)readers)->each;
	size_t violations = 0;

	for (int i = 0; i < CLIENTS * COPIES_PER_CLIENT; i++) {
		const struct copy *copy =
			&each[i / COPIES_PER_CLIENT].copies[i % COPIES_PER_CLIENT];

		violations +=
			!tolerance_is_met(&copy->tolerance, &copy->value, &copy->price->value);
	}
	return violations;
}

uint64_t readers_deliveries(const struct readers *readers)
{
	return readers->deliveries;
}
