/* The C library's reader of RESP3 frames. */
#include "client/answer.h"
#include "tests/support/testing.h"

static void frame_is_incomplete_until_its_last_byte(void **state)
{
	char frame[] = ">5\r\n$2\r\n\r\n\r\n%1\r\n:-7\r\n_\r\n*0\r\n+OK\r\n$0\r\n\r\n";
	struct answer answer;

	for (size_t length = 0; length < sizeof(frame) - 1; length++) {
		g_autofree char *start = g_memdup2(frame, MAX(length, 1));

		assert_int_equal(answer_parse(&answer, start, length), 0);
	}
	assert_int_equal(answer_parse(&answer, frame, sizeof(frame)), sizeof(frame) - 1);
	assert_int_equal(answer.count, ANSWER_MAX_PARTS);
	assert_string_equal(answer.parts[0].bytes, "\r\n");
	assert_string_equal(answer.parts[1].bytes, "-7");
	assert_string_equal(answer.parts[3].bytes, "OK");
}

static void malformed_or_endless_frames_are_refused_at_once(void **state)
{
	static const char *const frames[] = {"?\r\n",
	                                     "$-1\r\n",
	                                     "$1\r\nab\r\n",
	                                     "*0\r\n",
	                                     "*1000\r\n*1000\r\n",
	                                     "$300000000\r\n",
	                                     "$18446744073709551617\r\na\r\n"};
	struct answer answer;

	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
		g_autofree char *frame = g_strdup(frames[i]);

		assert_int_equal(answer_parse(&answer, frame, strlen(frame)), -1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frame_is_incomplete_until_its_last_byte),
		cmocka_unit_test(malformed_or_endless_frames_are_refused_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
