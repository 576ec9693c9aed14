/* Which node a client ends up at, when the one that it prefers comes back or is full. */
#include "client/failback.h"
#include "tests/client/recorder.h"
#include "tests/support/signing.h"

#include <unistd.h>

/* Drives the client once, and spares it the pause of seconds between its probes. */
static void hurry(struct nearcast *client)
{
	nearcast_wait(client, 5);
	client->failback.next_at_ms = 0;
}

static void await_server(struct recorder *recorder, const char *address)
{
	fixture_until(!g_strcmp0(nearcast_server(recorder->client), address))
		hurry(recorder->client);
}

/* A client of the source that would rather use `home`, where nothing listens yet. */
static struct recorder *recorder_away_from(char home[32], const struct process *source,
                                           const char *token)
{
	close(fixture_listen(home));
	g_autofree char *servers = g_strconcat(home, ",", source->listen, NULL);
	struct recorder *recorder =
		recorder_new((struct nearcast_options){.servers = servers, .token = token});

	recorder_expect(recorder, "connected ");
	return recorder;
}

static void client_comes_back_to_its_restarted_repository(void **state)
{
	struct process *source = fixture_source(NULL);
	struct process *repository = fixture_repository(source);
	g_autofree char *home = g_strdup(repository->listen);
	struct recorder *recorder = recorder_new((struct nearcast_options){.servers = home});

	fixture_publish(source, "X 1\n");
	recorder_follow(recorder, "X*@0.5");
	recorder_expect(recorder, "connected X=1 ");
	process_kill(repository);
	recorder_expect(recorder, "disconnected X=NaN connected X=1 ");
	assert_string_equal(nearcast_server(recorder->client), source->listen);

	repository = fixture_repository(source, "--listen", home);
	await_server(recorder, home);
	fixture_publish(source, "X 2\n");
	recorder_expect(recorder, "connected X=2 ");
	recorder_free(recorder);
	process_stop(repository);
	process_stop(source);
}

static void hold_that_was_asked_for_survives_the_move_back(void **state)
{
	char home[32];
	struct process *source = fixture_source("--stale-after", "400ms");
	struct recorder *recorder = recorder_away_from(home, source, NULL);

	recorder_follow(recorder, "X*");
	assert_int_equal(nearcast_hold(recorder->client, NEARCAST_HOLD_ALL), NEARCAST_OK);
	struct process *repository = fixture_repository(source, "--listen", home);

	await_server(recorder, home);
	assert_int_equal(nearcast_publish(recorder->client, "held", "1"), NEARCAST_OK);
	fixture_until(nearcast_flush(recorder->client) == NEARCAST_OK) hurry(recorder->client);
	nearcast_abandon(g_steal_pointer(&recorder->client));
	fixture_await_value(source, "held", "NaN");
	recorder_free(recorder);
	process_stop(repository);
	process_stop(source);
}

static void token_that_is_renewed_during_a_probe_survives_the_move_back(void **state)
{
	char home[32];
	const char *key = secret_file_new(SIGNING_SECRET);
	struct process *source = fixture_source("--token-key-file", key, "--open", "join");
	struct recorder *recorder =
		recorder_away_from(home, source, token_with("'subscribe':['X*']"));
	struct process *repository = fixture_repository(source, "--listen", home,
	                                                "--token-key-file", key, "--open", "join");
	struct nearcast_update update;

	recorder_follow(recorder, "X*");
	fixture_until(recorder->client->failback.give_up_at_ms) hurry(recorder->client);
	nearcast_set_token(recorder->client, token_with("'subscribe':['X*','Y']"));
	await_server(recorder, home);
	assert_int_equal(nearcast_get(recorder->client, "Y", &update), NEARCAST_NO_VALUE);
	recorder_free(recorder);
	process_stop(repository);
	process_stop(source);
}

static void client_that_records_every_sample_stays_where_it_is(void **state)
{
	char home[32];
	struct process *source = fixture_source(NULL);
	struct recorder *recorder = recorder_away_from(home, source, NULL);
	struct process *repository = fixture_repository(source, "--listen", home);

	recorder_follow(recorder, "X@all");
	fixture_until(failback_deadline_ms(recorder->client) == INT64_MAX) hurry(recorder->client);
	assert_string_equal(nearcast_server(recorder->client), source->listen);
	recorder_free(recorder);
	process_stop(repository);
	process_stop(source);
}

/* A node that was related stays so, and here comes back as a source without the item. */
static void value_that_the_preferred_node_lacks_goes_nan(void **state)
{
	struct process *source = fixture_source(NULL);
	struct process *preferred = fixture_repository(source);
	g_autofree char *home = g_strdup(preferred->listen);
	struct recorder *recorder =
		recorder_new((struct nearcast_options){.servers = home, .timeout_ms = 1500});

	fixture_publish(source, "X 1\n");
	recorder_follow(recorder, "X*");
	recorder_expect(recorder, "connected X=1 ");
	process_kill(preferred);
	recorder_expect(recorder, "disconnected X=NaN connected X=1 ");
	preferred = fixture_source("--listen", home, "--data", "none");
	recorder_expect(recorder, "connected X=NaN ");
	assert_string_equal(nearcast_server(recorder->client), home);
	recorder_free(recorder);
	process_stop(preferred);
	process_stop(source);
}

static void client_does_not_move_to_an_unrelated_source(void **state)
{
	char home[32];

	close(fixture_listen(home));
	struct process *second = fixture_source(NULL);
	g_autofree char *servers = g_strdup_printf("%s,%s", home, second->listen);
	struct recorder *recorder =
		recorder_new((struct nearcast_options){.servers = servers, .timeout_ms = 1500});

	fixture_publish(second, "X 1\n");
	recorder_follow(recorder, "X*");
	recorder_expect(recorder, "connected X=1 ");
	struct process *first = fixture_source("--listen", home, "--data", "none");

	fixture_publish(first, "X 2\n");
	recorder_expect(recorder, "unrelated ");
	assert_contains(recorder->text, home);
	process_kill(second);
	recorder_expect(recorder, "disconnected X=NaN unreachable ");
	recorder_free(recorder);
	process_stop(first);
}

static void publisher_warns_of_an_unrelated_source_before_it_is_needed(void **state)
{
	struct process *first = fixture_source(NULL), *second = fixture_source(NULL);
	g_autofree char *servers = g_strdup_printf("%s,%s", first->listen, second->listen);
	struct process *publisher =
		process_start(WORDS("nearcast", "publish", "--server", servers));

	process_write(publisher, "X 1\n");
	process_await_error(publisher, "are unrelated");
	process_kill(publisher);
	process_stop(first);
	process_stop(second);
}

/* Connects clients until the node turns one away, which is then the last in the array. */
static GPtrArray *fill(const struct process *node, const char *certificate)
{
	GPtrArray *crowd = g_ptr_array_new_with_free_func((GDestroyNotify)nearcast_free);
	struct nearcast_options options = {.servers = node->listen, .tls_ca = certificate};

	do
		g_ptr_array_add(crowd, nearcast_new(&options));
	while (nearcast_connect(crowd->pdata[crowd->len - 1]) == NEARCAST_OK);
	return crowd;
}

static void assert_says_full(const char *certificate)
{
	struct process *node = process_start_node(
		WORDS("prlimit", "--nofile=48", g_getenv("TEST_PROGRAM"), "source", "--listen",
	              "127.0.0.1:0", certificate ? "--tls-cert" : NULL, certificate));
	g_autoptr(GPtrArray) crowd = fill(node, certificate);
	struct nearcast *late = crowd->pdata[crowd->len - 1];
	g_auto(outcome) status = process_run(WORDS("nearcast", "status", "--server", node->listen,
	                                           certificate ? "--tls-ca" : NULL, certificate),
	                                     NULL);

	assert_contains(nearcast_error(late), "the node is full");
	assert_contains(status.errors, "the node is full");
	assert_null(strstr(status.errors, "token"));

	/* A caller on a long path, or a busy one, is slow to finish its handshake. */
	struct nearcast *slow = nearcast_new(
		&(struct nearcast_options){.servers = node->listen, .tls_ca = certificate});

	g_ptr_array_add(crowd, slow);
	nearcast_process(slow);
	g_usleep(400000);
	assert_int_equal(nearcast_connect(slow), NEARCAST_BUSY);
	process_stop(node);
}

static void full_node_says_so(void **state)
{
	assert_says_full(NULL);
}

static void full_node_says_so_under_tls(void **state)
{
	assert_says_full(certificate_new("IP:127.0.0.1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(client_comes_back_to_its_restarted_repository),
		cmocka_unit_test(hold_that_was_asked_for_survives_the_move_back),
		cmocka_unit_test(token_that_is_renewed_during_a_probe_survives_the_move_back),
		cmocka_unit_test(client_that_records_every_sample_stays_where_it_is),
		cmocka_unit_test(value_that_the_preferred_node_lacks_goes_nan),
		cmocka_unit_test(client_does_not_move_to_an_unrelated_source),
		cmocka_unit_test(publisher_warns_of_an_unrelated_source_before_it_is_needed),
		cmocka_unit_test(full_node_says_so),
		cmocka_unit_test(full_node_says_so_under_tls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
