#include "tests/client/recorder.h"

static void on_event(void *context, const struct nearcast_event *event)
{
	static const char *const words[] = {"connected",
	                                    "disconnected",
	                                    "unreachable",
	                                    "unknown",
	                                    "subscription-refused",
	                                    "value-refused",
	                                    "owner-away",
	                                    "unrelated",
	                                    "token-refused"};
	struct recorder *recorder = context;

	recorder->event = *event;
	g_strlcpy(recorder->text, event->text, sizeof(recorder->text));
	g_string_append_printf(recorder->story, "%s ", words[event->kind]);
}

struct recorder *recorder_new(struct nearcast_options options)
{
	struct recorder *recorder = g_new0(struct recorder, 1);

	options.on_event = on_event;
	options.context = recorder;
	options.timeout_ms = options.timeout_ms ? options.timeout_ms : 60000;
	recorder->client = nearcast_new(&options);
	recorder->story = g_string_new("");
	return recorder;
}

void recorder_free(struct recorder *recorder)
{
	nearcast_free(recorder->client);
	g_string_free(recorder->story, TRUE);
	g_free(recorder);
}

void recorder_on_update(void *context, const struct nearcast_update *update)
{
	struct recorder *recorder = context;

	assert_int_equal(strlen(update->item), update->item_length);
	assert_int_equal(strlen(update->value), update->value_length);
	recorder->time = update->time;
	g_string_append_printf(recorder->story, "%s=%s ", update->item, update->value);
}

void recorder_follow(struct recorder *recorder, const char *subscription)
{
	assert_int_equal(
		(strchr(subscription, '*') ? nearcast_subscribe_pattern : nearcast_subscribe)(
			recorder->client, subscription, recorder_on_update, recorder),
		NEARCAST_OK);
}

void recorder_expect(struct recorder *recorder, const char *story)
{
	fixture_until(recorder->story->len >= strlen(story)) nearcast_wait(recorder->client, 100);
	assert_string_equal(recorder->story->str, story);
	g_string_truncate(recorder->story, 0);
}
