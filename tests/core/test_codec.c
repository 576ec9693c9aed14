/* The link protocol's bytes: what goes in comes out, and it is small. */
#include "core/protocol/codec.h"
#include "core/protocol/fields.h"
#include "core/value/tuple.h"
#include "tests/support/testing.h"

struct wire {
	struct codec *encoder;
	struct codec *decoder;
	struct message received;
	char bytes[2 * EXPRESSION_MAX_LENGTH];
};

static int begin(void **state)
{
	struct wire *wire = *state = g_new0(struct wire, 1);

	wire->encoder = codec_new();
	wire->decoder = codec_new();
	return 0;
}

static int end(void **state)
{
	struct wire *wire = *state;

	codec_free(wire->encoder);
	codec_free(wire->decoder);
	g_free(wire);
	return 0;
}

static ssize_t decode(struct wire *wire, size_t length)
{
	return codec_decode(wire->decoder, (struct span){wire->bytes, length}, &wire->received,
	                    NULL);
}

/* The message arrives a byte at a time. Returns its size. */
static size_t pass(struct wire *wire, const struct message *message)
{
	size_t size = codec_encode(wire->encoder, message, wire->bytes) - wire->bytes;

	assert_true(size <= codec_size_bound(message));
	for (size_t length = 0; length < size; length++)
		assert_int_equal(decode(wire, length), 0);
	assert_int_equal(decode(wire, size + 1), size);
	assert_int_equal(wire->received.kind, message->kind);
	return size;
}

static size_t pass_update(struct wire *wire, struct update sent, const char *text)
{
	const struct update *got = &wire->received.update;

	assert_true(!text[0] || value_parse_any(&sent.reading.value, span_of(text)));
	size_t size = pass(wire, &(struct message){MESSAGE_UPDATE, .update = sent});

	assert_string_equal(value_text(&got->reading.value).bytes, text);
	assert_true(value_same(&got->reading.value, &sent.reading.value));
	assert_true(got->slot == sent.slot && got->request == sent.request);
	assert_true(got->bound == sent.bound && got->tag == sent.tag);
	assert_true(got->reading.sequence == sent.reading.sequence &&
	            got->reading.time == sent.reading.time);
	assert_in_range(got->lag, MAX(sent.lag - MILLISECOND, 0),
	                sent.lag + sent.lag / 16 + MILLISECOND);
	value_clear(&sent.reading.value);
	return size;
}

static uint64_t any_number(GRand *random)
{
	uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

	return g_rand_boolean(random) ? bits >> g_rand_int_range(random, 0, 64) : bits % 3;
}

static fixed any_radius(GRand *random)
{
	const fixed usual[] = {0, FIXED_ONE / 20 - 1, UNBOUNDED, UNBOUNDED - 1,
	                       (fixed)(any_number(random) >> 1) << 64 | any_number(random)};

	return usual[g_rand_int_range(random, 0, G_N_ELEMENTS(usual))];
}

static void update_arrives_digit_for_digit(void **state)
{
	static const char *const values[] = {"101.10",
	                                     "101.1",
	                                     "101.15",
	                                     "101",
	                                     "100",
	                                     "0",
	                                     "0.0",
	                                     "-0",
	                                     "-0.00",
	                                     "-0.5",
	                                     "+1",
	                                     "01",
	                                     ".5",
	                                     "5.",
	                                     "1.5e-7",
	                                     "1E3",
	                                     "NaN",
	                                     "",
	                                     "0.000000000000001",
	                                     "99999999999999999",
	                                     "-99999999999999999",
	                                     "123456789012345678901234567890.5",
	                                     "[101.10,101.2]",
	                                     "[101.1,1E3,-3]",
	                                     "[123456789012345678901234567890.5]",
	                                     "[1,2,3,4,5,6,7,0.80]",
	                                     "0.10",
	                                     "-3"};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 20000; i++) {
		struct update update = {.slot = any_number(random) % 200,
		                        .request = any_number(random),
		                        .bound = any_radius(random),
		                        .lag = (nanos)(any_number(random) >> 2),
		                        .tag = any_radius(random)};

		update.reading.sequence = any_number(random);
		update.reading.time = (nanos)(any_number(random) * (i % 2 ? MICROSECOND : 1));
		pass_update(*state, update,
		            values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))]);
	}
}

static void fill_field(GRand *random, enum field_type type, void *value)
{
	static const char *const texts[] = {"", "exchange/nyse/AAPL", "exchange/nyse/AA", "x"};

	if (type == FIELD_FLAG)
		*(bool *)value = g_rand_boolean(random);
	else if (type == FIELD_RADIUS)
		*(fixed *)value = any_radius(random);
	else if (type == FIELD_DIFFERENCE)
		*(fixed *)value = g_rand_boolean(random) ? any_radius(random) : -any_radius(random);
	else if (type == FIELD_FLOAT)
		*(float *)value = (float)any_number(random) / 7;
	else if (type >= FIELD_NAME)
		*(struct span *)value = span_of(texts[g_rand_int_range(random, 0, 4)]);
	else
		*(uint64_t *)value = any_number(random) >> (type == FIELD_DURATION);
}

static void every_field_of_every_other_message_arrives(void **state)
{
	struct wire *wire = *state;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 20000; i++) {
		struct message sent;

		memset(&sent, 0, sizeof(sent));
		sent.kind = g_rand_int_range(random, 0, MESSAGE_UPDATE);
		for (const struct field *field = message_fields(sent.kind); field->type; field++)
			fill_field(random, field->type, field_in(&sent, field));
		pass(wire, &sent);
		for (const struct field *field = message_fields(sent.kind); field->type; field++) {
			struct span *got = field_in(&wire->received, field),
				    *text = field_in(&sent, field);

			if (field_is_span(field)) {
				assert_true(span_equals(*got, *text));
				*got = *text;
			}
		}
		assert_memory_equal(&wire->received, &sent, sizeof(sent));
	}
}

static void next_tick_of_a_burst_takes_three_bytes(void **state)
{
	struct update update = {.slot = 99,
	                        .request = 7,
	                        .bound = FIXED_ONE / 20 - 1,
	                        .reading = {.sequence = 1000, .time = 1700000000 * SECOND}};

	pass_update(*state, update, "101.15");
	update.reading.sequence += 3;
	assert_int_equal(pass_update(*state, update, "101.2"), 3);
	update.reading.sequence += 1;
	update.reading.time += 5200 * MICROSECOND;
	assert_int_equal(pass_update(*state, update, "101.09"), 5);
}

static void next_quote_takes_seven_bytes(void **state)
{
	struct update update = {.slot = 99, .reading.sequence = 1000};

	pass_update(*state, update, "[101.15,101.17]");
	update.reading.sequence += 3;
	assert_int_equal(pass_update(*state, update, "[101.2,101.21]"), 7);
}

static void each_further_doubt_of_a_run_takes_one_byte(void **state)
{
	struct wire *wire = *state;
	struct message doubt = {MESSAGE_VOUCH,
	                        .update = {.slot = 5, .bound = UNBOUNDED, .lag = SECOND}};

	pass(wire, &doubt);
	for (unsigned step = 1; step < 70; step++) {
		doubt.update.slot += step;
		assert_int_equal(pass(wire, &doubt) == 1, step < 64);
		assert_int_equal(wire->received.update.slot, doubt.update.slot);
		assert_true(wire->received.update.bound == UNBOUNDED &&
		            wire->received.update.lag == SECOND);
	}
}

static void assert_same_news(const struct message *got, const struct message *expected)
{
	const struct update *a = &got->update, *b = &expected->update;

	assert_int_equal(got->kind, expected->kind);
	assert_true(a->slot == b->slot && a->request == b->request && a->bound == b->bound);
	assert_true(a->lag == b->lag && a->tag == b->tag);
	assert_true(a->reading.sequence == b->reading.sequence &&
	            a->reading.time == b->reading.time);
	if (got->kind == MESSAGE_UPDATE)
		assert_string_equal(a->reading.value.text, b->reading.value.text);
}

/* Most continue a burst, and some change the terms, are doubts, or are no news at all. */
static void write_stream(struct wire *wire, GRand *random, GString *stream)
{
	struct message message = {0};

	for (int i = 0; i < 5000; i++) {
		int choice = g_rand_int_range(random, 0, 200);
		struct update *update = &message.update;

		message.kind = choice == 0   ? MESSAGE_MARK
		               : choice == 1 ? MESSAGE_VOUCH
		                             : MESSAGE_UPDATE;
		update->slot = g_rand_int_range(random, 120, 136);
		update->request += choice == 2;
		update->bound = choice == 3 ? any_radius(random) : 0;
		update->tag = choice == 4;
		update->lag = choice == 5 ? SECOND : 0;
		update->reading.sequence += g_rand_int_range(random, 1, 9);
		update->reading.time += choice == 6 ? MILLISECOND : 0;
		value_from_plain(&update->reading.value, g_rand_int_range(random, -500, 500),
		                 choice == 7 ? 1 : 2);
		g_string_append_len(stream, wire->bytes,
		                    codec_encode(wire->encoder, &message, wire->bytes) -
		                            wire->bytes);
	}
}

static void news_is_the_same_in_runs_wherever_the_input_is_cut(void **state)
{
	struct wire *wire = *state;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GString) stream = g_string_new("");
	struct codec *in_runs = codec_new();
	size_t full_runs = 0;

	write_stream(wire, random, stream);
	for (struct span rest = {stream->str, stream->len}; rest.length > 0;) {
		size_t arrived = g_rand_int_range(random, 0, 150);
		struct news_run run;

		codec_decode_news(in_runs, (struct span){rest.bytes, MIN(arrived, rest.length)},
		                  &run);
		assert_true(run.starts[run.count] <= arrived);
		full_runs += run.count == NEWS_RUN_LENGTH;
		for (size_t i = 0; i < MAX(run.count, 1); i++) {
			ssize_t size = codec_decode(wire->decoder, rest, &wire->received, NULL);

			if (run.count == 0) {
				assert_int_equal(
					codec_decode(in_runs, rest, &run.messages[0], NULL), size);
			} else {
				assert_int_equal(run.starts[i + 1] - run.starts[i], size);
				assert_same_news(&run.messages[i], &wire->received);
			}
			rest = span_after(rest, size);
		}
	}
	assert_true(full_runs > 0);
	codec_free(in_runs);
}

static void name_costs_only_where_it_differs_from_the_last(void **state)
{
	pass(*state, &(struct message){MESSAGE_NEED, .need = {span_of("plant/7/tank/41"), 5}});
	assert_int_equal(pass(*state, &(struct message){MESSAGE_NEED,
	                                                .need = {span_of("plant/7/tank/42"), 5}}),
	                 5);
}

static void impossible_fields_are_refused(void **state)
{
	const struct message impossible[] = {
		{MESSAGE_WANT, .want.radius = -1},
		{MESSAGE_WANT, .want.terms.weight = -1},
		{MESSAGE_DELAY, .delay.one_way = -1},
	};
	struct wire *wire = *state;

	for (size_t i = 0; i < G_N_ELEMENTS(impossible); i++)
		assert_int_equal(
			decode(wire, codec_encode(wire->encoder, &impossible[i], wire->bytes) -
		                             wire->bytes),
			-1);
	wire->bytes[0] = MESSAGE_KINDS;
	assert_int_equal(decode(wire, 1), -1);
}

static void tuple_with_too_many_parts_is_refused_even_if_the_input_ends_there(void **state)
{
	struct wire *wire = *state;
	struct message message = {.kind = MESSAGE_UPDATE};

	assert_true(value_parse_any(&message.update.reading.value, span_of("[0]")));
	/* The count is followed by a byte of flags and the one part's step. */
	char *count = codec_encode(wire->encoder, &message, wire->bytes) - 3;

	value_clear(&message.update.reading.value);
	assert_int_equal(*count, 1);
	*count = 100;
	assert_int_equal(decode(wire, count + 1 - wire->bytes), -1);
}

#define on_a_wire(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		on_a_wire(update_arrives_digit_for_digit),
		on_a_wire(every_field_of_every_other_message_arrives),
		on_a_wire(next_tick_of_a_burst_takes_three_bytes),
		on_a_wire(next_quote_takes_seven_bytes),
		on_a_wire(each_further_doubt_of_a_run_takes_one_byte),
		on_a_wire(news_is_the_same_in_runs_wherever_the_input_is_cut),
		on_a_wire(name_costs_only_where_it_differs_from_the_last),
		on_a_wire(impossible_fields_are_refused),
		on_a_wire(tuple_with_too_many_parts_is_refused_even_if_the_input_ends_there),
	};

	return cmocka_run_group_tests_name("codec", tests, NULL, NULL);
}
