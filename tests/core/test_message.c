#include "core/protocol/message.h"
#include "core/value/interval.h"
#include "tests/support/testing.h"

static size_t encode_update(char *bytes)
{
	struct message update = {.kind = MESSAGE_UPDATE,
	                         .name = span_of("AAPL"),
	                         .number = 7,
	                         .radius = UNBOUNDED,
	                         .tag = FIXED_ONE,
	                         .reading = {.sequence = 12, .time = -5}};

	assert_true(value_parse(&update.reading.value, "101.10", 6, NULL));
	size_t length = message_encode(&update, bytes);

	assert_true(length <= message_size_bound(&update));
	return length;
}

static void update_arrives_digit_for_digit(void **state)
{
	char bytes[MESSAGE_MAX_SIZE];
	struct decoded_message decoded;
	const struct message *update = &decoded.message;

	assert_true(message_decode(&decoded, bytes, encode_update(bytes), NULL));
	assert_int_equal(update->kind, MESSAGE_UPDATE);
	assert_memory_equal(update->name.bytes, "AAPL", update->name.length);
	assert_string_equal(update->reading.value.text, "101.10");
	assert_true(update->radius == UNBOUNDED && update->tag == FIXED_ONE);
	assert_true(update->number == 7 && update->reading.sequence == 12 &&
	            update->reading.time == -5);
}

static void message_cut_short_or_too_long_is_refused(void **state)
{
	char bytes[MESSAGE_MAX_SIZE] = {0};
	struct decoded_message decoded;
	size_t whole = encode_update(bytes);

	for (size_t length = 0; length < whole + 4; length++)
		assert_int_equal(message_decode(&decoded, bytes, length, NULL), length == whole);
}

static void negative_radius_is_refused(void **state)
{
	char bytes[MESSAGE_MAX_SIZE];
	struct decoded_message decoded;
	size_t length =
		message_encode(&(struct message){.kind = MESSAGE_WANT, .radius = -1}, bytes);

	assert_false(message_decode(&decoded, bytes, length, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(update_arrives_digit_for_digit),
		cmocka_unit_test(message_cut_short_or_too_long_is_refused),
		cmocka_unit_test(negative_radius_is_refused),
	};

	return cmocka_run_group_tests_name("messages", tests, NULL, NULL);
}
