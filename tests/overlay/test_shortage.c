/* Nodes that are short of memory, as far as their host tells them. */
#include "core/state/memory.h"
#include "source/publish.h"
#include "tests/overlay/overlay.h"
#include "tests/support/testing.h"

enum { LIMIT = 1 << 30 };

static struct memory_use nearly_full(void *context)
{
	return (struct memory_use){LIMIT / 100 * 84, LIMIT / 100 * 84, LIMIT};
}

static struct memory_use full(void *context)
{
	return (struct memory_use){LIMIT, LIMIT, LIMIT};
}

static void set_memory(struct site *site, struct memory_use (*measure)(void *context))
{
	site_enter(site)->host.measure_memory = measure;
}

static struct overlay *start(void **state, unsigned degree)
{
	struct overlay *overlay =
		overlay_begin(state, (struct source_options){.node.degree = degree});

	overlay_publish_each(overlay, "a/1", "1");
	overlay_publish_each(overlay, "a/2", "2");
	return overlay;
}

static void assert_refuses(struct site *site, enum channel_kind kind, const char *text,
                           const char *cause)
{
	g_autoptr(GError) error = NULL;

	assert_null(channel_open(site_enter(site), kind, span_of(text), &error));
	assert_true(error->domain == MEMORY_ERROR);
	assert_contains(error->message, cause);
}

static bool can_read(struct site *site, const char *text)
{
	struct channel *channel = channel_open_to_read(site_enter(site), span_of(text), NULL);

	if (channel)
		channel_unref(site->node, channel);
	return channel;
}

static void a_source_refuses_what_is_new_and_serves_the_rest(void **state)
{
	struct overlay *overlay = start(state, 0);
	struct source *source = overlay->source->source;
	struct client *client = client_of(overlay, overlay->source, "a/*");
	struct write batch[] = {{WRITE_PUBLISH, span_of("a/1"), .value = value_nan},
	                        {WRITE_PUBLISH, span_of("a/3"), .value = value_nan}};

	set_memory(overlay->source, nearly_full);
	assert_int_equal(source_publish(source, span_of("a/3"), &value_nan, NULL), -1);
	assert_int_equal(source_write(source, NULL, batch, 2, NULL), WRITES_REFUSED);
	assert_refuses(overlay->source, CHANNEL_ITEM, "a/1", "raise --max-memory");
	assert_refuses(overlay->source, CHANNEL_PATTERN, "a/*", "raise --max-memory");
	assert_false(can_read(overlay->source, "=sum(\"a/*\")"));
	assert_true(can_read(overlay->source, "a/2"));
	overlay_publish_each(overlay, "a/1", "5");
	set_memory(overlay->source, NULL);
	overlay_publish_each(overlay, "a/3", "3");
	assert_string_equal(client_received(client, "a/*", "a/1"), "1 5");
	assert_string_equal(client_received(client, "a/*", "a/3"), "3");
}

static void a_refusal_of_much_says_how_much(void **state)
{
	struct site *source = start(state, 0)->source;
	g_autoptr(GError) error = NULL;

	set_memory(source, nearly_full);
	assert_false(memory_has_room(source->node, MEMORY_FOR_OLD_WORK, LIMIT / 4, &error));
	assert_contains(error->message, "with 860 of its 1024 MiB in use and 256 more asked for;");
}

static void a_pattern_that_cannot_be_found_in_full_is_given_up(void **state)
{
	struct overlay *overlay = start(state, 0);
	struct site *sites[] = {overlay->source, overlay_join(overlay, NULL)};

	for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
		struct client *client = client_new(overlay, sites[i]);

		client_subscribe(client, "a/*");
		set_memory(sites[i], nearly_full);
		overlay_drain(overlay);
		assert_int_equal(client->evictions, 1);
		set_memory(sites[i], NULL);
		assert_refuses(sites[i], CHANNEL_PATTERN, "a/*", "cannot follow all of \"a/*\"");
		overlay_run_for(overlay, 5 * SECOND);
		assert_string_equal(
			client_received(client_of(overlay, sites[i], "a/*"), "a/*", "a/2"), "2");
	}
}

static void a_repository_takes_new_matches_until_it_is_full(void **state)
{
	struct overlay *overlay = start(state, 0);
	struct site *repository = overlay_join(overlay, NULL);
	struct client *client = client_of(overlay, repository, "a/*");

	set_memory(repository, nearly_full);
	assert_false(can_read(repository, "b"));
	assert_true(can_read(repository, "a/1"));
	overlay_publish_each(overlay, "a/3", "3");
	assert_string_equal(client_received(client, "a/*", "a/3"), "3");
	set_memory(repository, full);
	overlay_publish_each(overlay, "a/1", "5");
	assert_int_equal(client->evictions, 0);
	overlay_publish_each(overlay, "a/4", "4");
	assert_int_equal(client->evictions, 1);
}

static void what_a_full_source_refused_is_nan_until_it_has_room(void **state)
{
	struct overlay *overlay = start(state, 0);
	struct site *repository = overlay_join(overlay, NULL);
	struct client *early = client_of(overlay, repository, "a/1@10");

	set_memory(overlay->source, full);
	struct client *tighter = client_of(overlay, repository, "a/1@1");
	struct client *late = client_of(overlay, repository, "a/2");

	assert_refuses(repository, CHANNEL_ITEM, "b", "the source is short of memory");
	assert_int_equal(client_of(overlay, repository, "a*")->evictions, 0);
	overlay_publish_each(overlay, "a/1", "3 20");
	overlay_run_for(overlay, 3 * SECOND);
	assert_string_equal(client_received(late, "a/2", "a/2"), "NaN");
	set_memory(overlay->source, NULL);
	overlay_run_for(overlay, SECOND);
	assert_string_equal(client_received(late, "a/2", "a/2"), "NaN 2");
	assert_string_equal(client_received(tighter, "a/1@1", "a/1"), "1 3 20");
	assert_string_equal(client_received(early, "a/1@10", "a/1"), "1 20");
	assert_true(can_read(repository, "b"));
}

static void a_full_relay_gives_up_its_dependents(void **state)
{
	struct overlay *overlay = start(state, 1);
	struct site *relay = overlay_join(overlay, NULL);
	struct site *below = overlay_join(overlay, NULL);

	set_memory(relay, full);
	struct client *client = client_of(overlay, below, "a/2");

	overlay_run_for(overlay, 3 * SECOND);
	assert_true(g_str_has_suffix(client_received(client, "a/2", "a/2"), "2"));
	assert_true(node_is_ready(relay->node));
	assert_int_equal(node_stats(relay->node).dependents, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		overlay_test(a_source_refuses_what_is_new_and_serves_the_rest),
		overlay_test(a_refusal_of_much_says_how_much),
		overlay_test(a_pattern_that_cannot_be_found_in_full_is_given_up),
		overlay_test(a_repository_takes_new_matches_until_it_is_full),
		overlay_test(what_a_full_source_refused_is_nan_until_it_has_room),
		overlay_test(a_full_relay_gives_up_its_dependents),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
