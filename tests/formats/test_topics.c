#include "formats/topics.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

#define NOW (1700000000 * SECOND)

struct fixture {
	struct payload_rules payloads;
	struct availability_rules availability;
	struct topics *topics;
	GString *heard;
	nanos time; /* of the last value */
};

static void hear(void *context, const struct topic_value *value)
{
	struct fixture *fixture = context;

	g_string_append_printf(fixture->heard, "%s%.*s=%s", fixture->heard->len ? " " : "",
	                       (int)value->item.length, value->item.bytes, value->value->text);
	fixture->time = value->time;
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);

	fixture->topics = topics_new(&fixture->payloads, &fixture->availability, hear, fixture);
	fixture->heard = g_string_new("");
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	topics_free(fixture->topics);
	g_string_free(fixture->heard, TRUE);
	g_free(fixture);
	return 0;
}

static const char *take(struct fixture *fixture, const char *topic, struct span payload,
                        bool is_retained)
{
	g_string_truncate(fixture->heard, 0);
	topics_take(fixture->topics,
	            &(struct topic_message){span_of(topic), payload, .is_retained = is_retained},
	            NOW);
	return fixture->heard->str;
}

/* The payload is a literal, and may hold NULs. */
#define assert_gives(topic, payload, values) \
	assert_string_equal(                 \
		take(*state, topic, (struct span){payload, sizeof(payload) - 1}, false), values)
#define assert_retained_gives(topic, payload, values) \
	assert_string_equal(take(*state, topic, span_of(payload), true), values)

static struct payload_rules *rules_of(void **state)
{
	return &((struct fixture *)*state)->payloads;
}

static void padding_and_quotes_are_no_part_of_a_number(void **state)
{
	assert_gives("a", "21.5\0", "a=21.5");
	assert_gives("a", "\xef\xbb\xbf 21.6\r\n\0\0\0", "a=21.6");
	assert_gives("a", "\"21.7\"", "a=21.7");
	assert_gives("a", "1\0\5", "a=NaN");
	assert_gives("b", "{\"t\": 1}\0", "b.t=1");
}

static void words_are_numbers(void **state)
{
	rules_of(state)->words = WORDS("Heat=2", "open=100", "-127=NaN", "a=b=3");
	assert_gives("a", "Online", "a=1");
	assert_gives("a", "OFFLINE", "a=0");
	assert_gives("a", "closed", "a=0");
	assert_gives("a", "Open", "a=100");
	assert_gives("a", "heat", "a=2");
	assert_gives("a", "-127", "a=NaN");
	assert_gives("a", "-127.00", "a=NaN");
	assert_gives("a", "-127,0", "a=NaN");
	assert_gives("a", "-127.5", "a=-127.5");
	assert_gives("a", "a=b", "a=3");
	assert_gives("a", "cool", "a=NaN");
	assert_gives("b", "{'mode': 'heat', 'state': 'ON'}", "b.mode=2 b.state=1");
	assert_false(payload_check_word("heat", NULL));
	assert_false(payload_check_word("heat=warm", NULL));
}

static void absent_field_is_no_news(void **state)
{
	rules_of(state)->fields = WORDS("s.t");
	assert_gives("a", "{'battery': 77}", "");
	assert_gives("a", "online", "");
	assert_gives("a", "{'s': {'t': 19.4}}", "a=19.4");
	assert_gives("a", "{'battery': 77, 's': {}}", "");
	assert_gives("a", "{'s': {'t': null}}", "a=NaN");
	assert_gives("a", "{'s': {'t': 1}}", "a=1");
	assert_gives("a", "{'s': null}", "a=NaN");
	assert_gives("a", "{'s': {'t': 2}}", "a=2");
	assert_gives("a", "{'s': {'t': 3", "a=NaN");
	assert_gives("b", "{'s': {'t': null}}", "b=NaN");
}

static void every_number_in_json_is_an_item(void **state)
{
	assert_gives("a.other", "7", "a.other=7");
	assert_gives("a", "{'t': 1.10, 'x': {'y': [2, '3']}, 'name': 'hall', 'on': true}",
	             "a.t=1.10 a.x.y.0=2 a.x.y.1=3 a.on=1");
	assert_gives("a", "{'t': 'error'}", "a.t=NaN");
	assert_gives("a", "{'x': null}", "a.x.y.0=NaN a.x.y.1=NaN");
	assert_gives("a", "{'on': {'since': 5}}", "a.on=NaN a.on.since=5");
	assert_gives("a", "", "a.on.since=NaN");
	assert_gives("a", "{'t': 2}", "a.t=2");
	assert_gives("a", "offline", "a.t=NaN a=0");
	assert_gives("a", "{'t': 3}", "a=NaN a.t=3");
}

static void array_that_shrinks_voids_what_it_has_lost(void **state)
{
	assert_gives("a", "{'t': [1, 2, {'x': 3}], 'u': 4}", "a.t.0=1 a.t.1=2 a.t.2.x=3 a.u=4");
	assert_gives("a", "{'t': [2]}", "a.t.0=2 a.t.1=NaN a.t.2.x=NaN");
	assert_gives("b", "[{'x': 1}]", "b.0.x=1");
	assert_gives("b", "[{'y': 2}]", "b.0.y=2 b.0.x=NaN");
	assert_gives("b", "[]", "b.0.y=NaN");
	rules_of(state)->fields = WORDS("bids.0");
	assert_gives("c", "{'bids': [5]}", "c=5");
	assert_gives("c", "{'asks': [6]}", "");
	assert_gives("c", "{'bids': []}", "c=NaN");
}

static void keys_tell_the_records_on_a_topic_apart(void **state)
{
	rules_of(state)->keys = WORDS("id");
	assert_gives("a", "{'id': 1, 'temp': -18.5}", "a.1.temp=-18.5");
	assert_gives("a", "[{'id': 2, 'temp': 22}, {'id': 'x', 'temp': 3}]",
	             "a.2.temp=22 a.x.temp=3");
	assert_gives("a", "{'temp': 4}", "a.temp=4");
	assert_gives("a", "[{'temp': 9}, {'id': 1, 'temp': 5}, null]", "a.1.temp=5");
	assert_gives("a", "[]", "");
	assert_gives("c", "[{'t': 1}, {'t': 2}]", "c.0.t=1 c.1.t=2");
	rules_of(state)->keys = WORDS("model", "radio.id");
	rules_of(state)->fields = WORDS("temp");
	assert_gives("b", "{'model': 'm', 'radio': {'id': 1}, 'temp': 5}", "b.m.1=5");
	assert_gives("b", "{'temp': 6}", "b=6");
	assert_gives("b", "gone", "b.m.1=NaN b=NaN");
}

static void late_payload_is_ignored(void **state)
{
	struct fixture *fixture = *state;
	g_autoptr(GTimeZone) zone = g_time_zone_new_offset(3600);

	fixture->payloads = (struct payload_rules){.time = "at", .zone = zone};
	assert_gives("a", "{'at': 1699999990.5, 't': 1}", "a.t=1");
	assert_int_equal(fixture->time, NOW - 9500 * MILLISECOND);
	assert_gives("a", "{'at': 1699999990000, 't': 2, 'u': 2}", "a.u=2");
	assert_gives("a", "{'at': 1699999989, 't': null, 'u': 'error'}", "");
	assert_gives("a", "{'at': '2023-11-14T22:13:20Z', 't': 3}", "a.t=3");
	assert_int_equal(fixture->time, NOW);
	assert_gives("a", "{'at': '2023-11-14T23:13:20', 't': 4}", "a.t=4");
	assert_int_equal(fixture->time, NOW);
	assert_gives("a", "{'t': 5}", "a.t=5");
	assert_int_equal(fixture->time, 0);
}

static void value_with_a_doubtful_time_is_nan(void **state)
{
	rules_of(state)->time = "at";
	assert_gives("a", "{'at': 1700000061, 't': 1}", "a.t=NaN");
	assert_gives("a", "{'at': 1700000000, 't': 2}", "a.t=2");
	assert_gives("a", "{'at': 'noon', 't': 3}", "a.t=NaN");
	assert_gives("a", "{'at': 1700000000, 't': 4}", "a.t=4");
	assert_gives("a", "{'at': '12:00:00', 't': 5}", "a.t=NaN");
	assert_gives("b", "{'at': {'seconds': 5}, 't': 6}", "b.t=NaN");
	assert_gives("c", "{'at': 'noon', 't': 7}", "c.t=NaN");
}

static void offline_device_voids_its_own_readings(void **state)
{
	assert_gives("z/ab", "1", "z/ab=1");
	assert_gives("z/a", "{'t': 2}", "z/a.t=2");
	assert_gives("z/a/deep/t", "3", "z/a/deep/t=3");
	assert_gives("z/a/availability", "online", "z/a/availability=1");
	assert_gives("z/a/availability", "{'state': 'offline'}",
	             "z/a/availability=NaN z/a/availability.state=0 z/a.t=NaN z/a/deep/t=NaN");
	assert_gives("stat/p/POWER", "ON", "stat/p/POWER=1");
	assert_gives("tele/p/LWT", "Offline", "tele/p/LWT=0 stat/p/POWER=NaN");
	assert_gives("z/online", "false", "z/online=0 z/a/availability.state=NaN z/ab=NaN");
}

static void last_will_counts_in_any_usual_form(void **state)
{
	static const char *const wills[][2] = {
		{"a/LWT", "Connection Lost"},
		{"a/lwt", "0"},
		{"a/availability", "gone"},
		{"a/LWT", "offline"},
		{"a/status", "lost"},
		{"a/status", "{'online': false}"},
		{"a/status", "{'state': 'disconnected', 'id': 1}"},
	};
	static const char *const words[] = {"offline=-1", "lost=3", "gone=0", NULL};

	rules_of(state)->words = words;
	for (size_t i = 0; i < G_N_ELEMENTS(wills); i++) {
		assert_gives("a/t", "1", "a/t=1");
		assert_contains(take(*state, wills[i][0], span_of(wills[i][1]), false), "a/t=NaN");
	}
}

static void status_that_is_a_reading_voids_nothing(void **state)
{
	assert_gives("pump/t", "1", "pump/t=1");
	assert_gives("pump/status", "OFF", "pump/status=0");
	assert_gives("pump/status", "{'status': 0}", "pump/status=NaN pump/status.status=0");
	assert_gives("pump/mystatus", "offline", "pump/mystatus=0");
	assert_gives("status", "offline", "status=0");
	assert_gives("pump/status", "Offline",
	             "pump/status.status=NaN pump/status=0 pump/mystatus=NaN pump/t=NaN");
}

static void offline_device_has_live_readings_but_no_retained_ones(void **state)
{
	assert_retained_gives("a/LWT", "Offline", "a/LWT=0");
	assert_retained_gives("a/t", "1", "a/t=NaN");
	assert_gives("a/t", "2", "a/t=2");
	assert_retained_gives("a/LWT", "Offline", "a/LWT=0");
	assert_gives("a/LWT", "Online", "a/LWT=1");
	assert_retained_gives("a/u", "3", "a/u=3");
}

static void user_names_the_availability_topic_or_none(void **state)
{
	struct fixture *fixture = *state;

	fixture->payloads.fields = WORDS("t");
	fixture->availability.endings = WORDS("$state", "hub/alive");
	assert_gives("a/x", "{'t': 1}", "a/x=1");
	assert_gives("b/x", "{'t': 2}", "b/x=2");
	assert_gives("a/$state", "lost", "a/x=NaN");
	assert_gives("hub/alive", "0", "b/x=NaN");
	fixture->availability.is_ignored = true;
	assert_gives("b/x", "{'t': 3}", "b/x=3");
	assert_gives("b/LWT", "Offline", "");
}

static void assert_adds_filters(const char *filter, const char *expected)
{
	g_auto(GStrv) filters =
		availability_filters(&(struct availability_rules){0}, WORDS(filter));
	g_autoptr(GString) wills = g_string_new("");

	for (char **each = filters; *each; each++)
		if (g_str_has_suffix(*each, "LWT"))
			g_string_append_printf(wills, "%s ", *each);
	assert_string_equal(wills->str, expected);
}

static void filters_are_added_for_the_wills_that_they_leave_out(void **state)
{
	assert_adds_filters("#", "");
	assert_adds_filters("$SYS/broker/load", "");
	assert_adds_filters("a/b/#", "a/LWT ");
	assert_adds_filters("a/+", "a/+/LWT ");
	assert_adds_filters(
		"stat/+/POWER",
		"stat/LWT stat/+/LWT stat/+/POWER/LWT tele/LWT tele/+/LWT tele/+/POWER/LWT ");
	assert_adds_filters("stat/#", "tele/+/LWT tele/LWT ");
}

#define story(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static bool allows_all(void *context, struct span item, enum topic_change change)
{
	return true;
}

static bool is_old(void *context, struct span item)
{
	return span_starts_with(item, span_of("old"));
}

static void deleted_items_are_forgotten_as_others_come(void **state)
{
	static const struct topics_guard guard = {allows_all, is_old, NULL};
	struct fixture *fixture = *state;
	int remembered[2] = {0};
	char name[16];

	topics_set_guard(fixture->topics, &guard);
	for (int round = 0; round < 2; round++)
		for (int i = 0; i < 1000; i++) {
			g_snprintf(name, sizeof(name), "%s%d", i % 10 ? "old" : "new",
			           i * 7 % 1000);
			if (round == 0)
				take(fixture, name, span_of("1"), false);
			else
				remembered[i % 10 > 0] +=
					topics_is_steady(fixture->topics, span_of(name));
		}
	assert_int_equal(remembered[0], 100);
	assert_in_range(remembered[1], 0, 200);
}

static void a_report_of_being_offline_reaches_only_what_its_sender_may_publish(void **state)
{
	struct fixture *fixture = *state;
	struct scope *scope = scope_new((struct span[]){span_of("plant/s*")}, 1, NULL);

	topics_take(fixture->topics,
	            &(struct topic_message){span_of("plant/status"), span_of("offline"),
	                                    .scope = scope},
	            NOW);
	scope_unref(scope);
	assert_retained_gives("plant/speed", "1", "plant/speed=NaN");
	assert_retained_gives("plant/flow", "2", "plant/flow=2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		story(padding_and_quotes_are_no_part_of_a_number),
		story(deleted_items_are_forgotten_as_others_come),
		story(words_are_numbers),
		story(a_report_of_being_offline_reaches_only_what_its_sender_may_publish),
		story(absent_field_is_no_news),
		story(every_number_in_json_is_an_item),
		story(array_that_shrinks_voids_what_it_has_lost),
		story(keys_tell_the_records_on_a_topic_apart),
		story(late_payload_is_ignored),
		story(value_with_a_doubtful_time_is_nan),
		story(offline_device_voids_its_own_readings),
		story(last_will_counts_in_any_usual_form),
		story(status_that_is_a_reading_voids_nothing),
		story(offline_device_has_live_readings_but_no_retained_ones),
		story(user_names_the_availability_topic_or_none),
		cmocka_unit_test(filters_are_added_for_the_wills_that_they_leave_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
