/* Real replicas and clients, with an etcd of three members. How long it all takes is not judged. */
#include "tests/client/recorder.h"
#include "tests/integrations/etcd/etcd.h"
#include "tests/mqtt/peer.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

static struct etcd *etcd;
static unsigned sources; /* each test has its own */

struct replica {
	const char *address;
	const char *data;
	struct process *process;
};

static const char *kept(char *text)
{
	g_autofree char *owned = text;

	return g_intern_string(owned);
}

static const char *source_name(void)
{
	return kept(g_strdup_printf("s%u", sources));
}

#define REPLICA(replica, ...)                                                                \
	WORDS("nearcast", "source", "--name", source_name(), "--listen", (replica)->address, \
	      "--data", (replica)->data, "--etcd", etcd->urls, __VA_ARGS__)

static struct replica replica_new(void)
{
	const char *address = free_address();

	return (struct replica){
		address, .data = kept(g_strdup_printf("%s/%u-%s", etcd->folder, sources, address))};
}

static void start(struct replica *replica)
{
	replica->process = nodes_start(REPLICA(replica, "--define", "D=avg(W,1h)"));
}

static struct replica started(void)
{
	struct replica replica = replica_new();

	start(&replica);
	return replica;
}

static void await_status(const struct replica *replica, const char *text)
{
	wire_await_answer(wire_open(replica->process), "STATUS", text);
}

static void await_leading(const struct replica *replica)
{
	await_status(replica, "{\"role\":\"source\"");
}

/* The library publishes ever higher numbers at one node, and reads them at another. */
struct traffic {
	struct nearcast *publisher, *reader;
	long published, read;
	unsigned nans, steps_back, failures;
};

static void on_update(void *context, const struct nearcast_update *update)
{
	struct traffic *traffic = context;
	long number = g_ascii_strtoll(update->value, NULL, 10);

	traffic->nans += !number;
	traffic->steps_back += number && number < traffic->read;
	traffic->read = MAX(traffic->read, number);
}

static void publish_some(struct traffic *traffic)
{
	for (int i = 0; i < 20 && nearcast_unconfirmed(traffic->publisher) < 1000; i++) {
		g_autofree char *value = g_strdup_printf("%ld", ++traffic->published);
		/* A new name waits for the store. */
		g_autofree char *name = g_strdup_printf("n%ld", traffic->published);

		traffic->failures +=
			nearcast_publish(traffic->publisher, "X", value) != NEARCAST_OK;
		if (i == 0)
			traffic->failures +=
				nearcast_publish(traffic->publisher, name, "1") != NEARCAST_OK;
	}
	nearcast_wait(traffic->publisher, 1);
	nearcast_wait(traffic->reader, 1);
}

/* Returns once the reader has a value that had not been published at the call. */
static void flow(struct traffic *traffic)
{
	long target = traffic->published + 200;

	fixture_until(traffic->read > target) publish_some(traffic);
}

static void traffic_start(struct traffic *traffic, const char *publish_at, const char *read_at)
{
	*traffic = (struct traffic){
		nearcast_new(&(struct nearcast_options){.servers = publish_at}),
		.reader = nearcast_new(&(struct nearcast_options){.servers = read_at})};
	assert_int_equal(nearcast_connect(traffic->publisher), NEARCAST_OK);
	nearcast_subscribe(traffic->reader, "X", on_update, traffic);
	flow(traffic);
}

static void traffic_end(struct traffic *traffic, bool allows_nan)
{
	flow(traffic);
	assert_int_equal(nearcast_flush(traffic->publisher), NEARCAST_OK);
	assert_int_equal(traffic->failures + traffic->steps_back, 0);
	assert_true(allows_nan || traffic->nans == 0);
	nearcast_free(traffic->publisher);
	nearcast_free(traffic->reader);
}

/* Stops the replica while the traffic goes on. */
static void stop_under(struct traffic *traffic, struct replica *replica)
{
	kill(replica->process->pid, SIGTERM);
	fixture_until(g_strcmp0(nearcast_server(traffic->publisher), replica->address) &&
	              g_strcmp0(nearcast_server(traffic->reader), replica->address))
		publish_some(traffic);
	flow(traffic);
	g_free(nodes_stop(replica->process));
}

static void a_rolling_upgrade_refuses_no_publish_and_shows_no_nan(void **state)
{
	struct replica first = started(), second = started();
	struct process *repository = start_repository(first.process, NULL);
	struct traffic direct;

	traffic_start(&direct, first.address, first.address);
	stop_under(&direct, &first);
	start(&first);
	flow(&direct);
	stop_under(&direct, &second);
	traffic_end(&direct, false);
	start(&second);

	struct traffic passed_on;

	traffic_start(&passed_on, repository->listen, repository->listen);
	passed_on.published = direct.published;
	flow(&passed_on);
	passed_on.steps_back = 0;
	stop_under(&passed_on, &first);
	await_leading(&second);
	traffic_end(&passed_on, false);
}

static void clients_outlive_a_killed_leader_with_no_nan(void **state)
{
	struct replica first = started(), second = started();
	struct process *repository = start_repository(first.process, NULL);
	struct wire *publisher = wire_open(first.process);
	struct traffic traffic;

	wire_publish(publisher, "W", "10 20 20");
	assert_answers(publisher, "MSET gone 1 kept 2", "OK");
	assert_answers(publisher, "DEL gone", ":1");
	traffic_start(&traffic, first.address, first.address);
	nearcast_hold(traffic.publisher, NEARCAST_HOLD_ALL);
	flow(&traffic);
	nodes_kill(first.process);
	flow(&traffic);
	traffic_end(&traffic, false);
	assert_answers(wire_open(second.process), "MGET gone kept", "[null 2]");
	publisher = wire_open(repository);
	wire_publish(publisher, "W", "30");
	wire_await_answer(publisher, "GET D", "20");
}

static void a_frozen_leader_wakes_with_nothing_old_to_say(void **state)
{
	struct replica first = started(), second = started();
	struct wire *early = wire_open(first.process);
	struct traffic traffic;

	assert_answers(early, "PUBLISH Y 1", ":0");
	traffic_start(&traffic, first.address, first.address);
	nearcast_hold(traffic.publisher, NEARCAST_HOLD_ALL);
	node_freeze(first.process);
	await_leading(&second);
	assert_answers(wire_open(second.process), "PUBLISH Y 2", ":0");
	flow(&traffic);
	struct wire *late = wire_open(first.process);

	wire_send(early, "PUBLISH Y 3");
	wire_send(late, "GET Y");
	kill(first.process->pid, SIGCONT);
	assert_string_not_equal(wire_read(late), "1");
	assert_string_not_equal(wire_read(early), ":0");
	await_status(&second, "\"role\":\"standby\"");
	wire_await_answer(wire_open(first.process), "GET Y", "2");
	traffic_end(&traffic, true);
}

/* The publishers of a frozen replica have given up, and have gone on at the other one. */
static void assert_drops_old_writes(const struct replica *frozen, const struct replica *other)
{
	struct wire *early = wire_open(frozen->process);

	assert_answers(early, "PUBLISH Y 1", ":0");
	node_freeze(frozen->process);
	struct wire *unaccepted = wire_open(frozen->process);

	wire_send(early, "PUBLISH Y 2");
	wire_send(unaccepted, "PUBLISH Y 3");
	/* The length of the freeze is the fault, and no wait for anything. */
	g_usleep(2 * G_TIME_SPAN_SECOND);
	await_leading(other);
	assert_answers(wire_open(other->process), "PUBLISH Y 4", ":0");
	kill(frozen->process->pid, SIGCONT);
	assert_reads(early, "closed");
	assert_reads(unaccepted, "closed");
	await_status(other, "\"role\":\"standby\"");
	assert_answers(wire_open(frozen->process), "PUBLISH Z 1", ":0");
	assert_answers(wire_open(other->process), "GET Y", "4");
}

static void a_frozen_replica_drops_the_writes_that_waited_for_it(void **state)
{
	struct replica first = started(), second = started();

	assert_drops_old_writes(&second, &first);
	assert_drops_old_writes(&first, &second);
}

static void a_frozen_leader_drops_the_wills_of_its_devices(void **state)
{
	struct replica first = replica_new();

	first.process =
		nodes_start(REPLICA(&first, "--define", "D=avg(W,1h)", "--mqtt", "127.0.0.1:0"));
	struct replica second = started();
	struct peer *device =
		peer_connect(first.process, V3, .will_topic = "plug/LWT", .will = "0");
	struct wire *moved = wire_open(second.process);

	peer_publish(device, "plug/power", "1");
	node_freeze(first.process);
	await_leading(&second);
	wire_ask(moved, "MSET plug/LWT 1 plug/power 2");
	kill(first.process->pid, SIGCONT);
	assert_gets(device, "closed");
	await_status(&second, "\"role\":\"standby\"");
	device = peer_connect(first.process, V3);
	peer_publish(device, "later", "1");
	assert_answers(moved, "MGET plug/LWT plug/power", "[1 2]");
	peers_close_all(state);
}

/* A former leader has no more changes for its readers, and would show old values until it ends. */
static void plain_readers_are_sent_away_before_plain_publishers(void **state)
{
	struct replica first = replica_new();

	first.process =
		nodes_start(REPLICA(&first, "--define", "D=avg(W,1h)", "--http", "127.0.0.1:0"));
	struct replica second = started();
	struct wire *publisher = wire_open(first.process);

	assert_answers(publisher, "PUBLISH X 1", ":0");
	g_autofree char *url = g_strdup_printf("http://%s/stream?item=X", first.process->http);
	struct process *browser = process_start(WORDS("curl", "-sN", "--noproxy", "*", url));
	struct wire *reader = wire_subscribe(first.process, "X");

	assert_contains(process_read_line(browser), "retry");
	assert_receives(reader, "1");
	kill(first.process->pid, SIGTERM);
	assert_reads(reader, "closed");
	g_auto(outcome) ended = process_finish(browser);

	assert_answers(publisher, "PUBLISH Y 2", ":0");
	assert_answers(wire_open(second.process), "GET Y", "2");
}

static void a_leader_outlives_its_standbys(void **state)
{
	struct replica leader = started(), standby = started();
	struct traffic traffic;

	traffic_start(&traffic, leader.address, start_repository(leader.process, NULL)->listen);
	nodes_kill(standby.process);
	flow(&traffic);
	standby = replica_new();
	standby.process = process_start(REPLICA(&standby, "--define", "D=avg(W,1h)"));
	struct wire *asker = wire_open(leader.process);

	fixture_until(strstr(wire_ask(asker, "STATUS"), standby.address)) publish_some(&traffic);
	node_freeze(standby.process);
	traffic_end(&traffic, false);
	process_kill(standby.process);
}

static void nothing_stops_without_etcd_and_a_majority_is_enough_for_a_takeover(void **state)
{
	struct replica first = started(), second = started();
	struct traffic traffic;

	traffic_start(&traffic, second.address, second.address);
	nearcast_hold(traffic.publisher, NEARCAST_HOLD_ALL);
	for (unsigned member = 0; member < MOST_MEMBERS; member++) {
		etcd_kill(etcd, member);
		flow(&traffic);
	}
	process_await_error(first.process, "cannot use etcd");
	for (gint64 end = g_get_monotonic_time() + 3 * G_TIME_SPAN_SECOND;
	     g_get_monotonic_time() < end;)
		flow(&traffic);
	assert_int_equal(traffic.nans, 0);
	etcd_revive(etcd);
	etcd_kill(etcd, 0);
	nodes_kill(first.process);
	traffic_end(&traffic, true);
	etcd_revive(etcd);
}

static void after_a_restart_of_all_one_that_was_current_leads(void **state)
{
	struct replica first = started(), second = started(), outdated = started();

	assert_answers(wire_open(first.process), "PUBLISH X 1", ":0");
	g_free(nodes_stop(outdated.process));
	assert_answers(wire_open(first.process), "PUBLISH X 2", ":0");
	g_free(nodes_stop(first.process));
	g_free(nodes_stop(second.process));
	assert_fails(
		1, "the store is a replica's",
		WORDS("nearcast", "source", "--listen", "127.0.0.1:0", "--data", outdated.data));
	outdated.process = process_start(REPLICA(&outdated, "--define", "D=avg(W,1h)"));
	process_await_error(outdated.process, "does not list this one as current");
	start(&second);
	assert_true(process_await_ready(outdated.process, NULL));
	assert_answers(wire_open(outdated.process), "GET X", "2");
	process_stop(outdated.process);
}

static void a_replica_that_cannot_be_one_says_why(void **state)
{
	struct replica leader = started(), other = replica_new();

	assert_fails(1, "where this replica has \"--define D=avg(W,",
	             REPLICA(&other, "--define", "D=avg(W,2h)"));
	assert_fails(1, "this replica has \"--owns D\", which the leader lacks",
	             REPLICA(&other, "--define", "D=avg(W,1h)", "--owns", "D"));
	assert_fails(1, "another replica has the address",
	             REPLICA(&other, "--advertise", leader.address));
}

static void status_and_metrics_show_the_roles(void **state)
{
	struct replica leader = started(), standby = replica_new();

	standby.process =
		nodes_start(REPLICA(&standby, "--define", "D=avg(W,1h)", "--http", "127.0.0.1:0"));
	g_autofree char *url = g_strdup_printf("http://%s/metrics", standby.process->http);
	g_auto(outcome) metrics = process_run(WORDS("curl", "-s", "--noproxy", "*", url), NULL);
	g_auto(outcome) status = process_run(AT(standby.process, "status", "--json"), NULL);

	assert_contains(metrics.output, "\nnearcast_leader 0\n");
	assert_contains(metrics.output, "\nnearcast_standbys 1\n");
	assert_contains(status.output,
	                kept(g_strdup_printf("\"%s\",\"role\":\"source\"", leader.address)));
	assert_contains(status.output,
	                kept(g_strdup_printf("\"%s\",\"role\":\"standby\"", standby.address)));
}

static void status_lists_the_standbys_of_a_source(void **state)
{
	struct replica leader = replica_new(), standby = replica_new();

	leader.process = nodes_start(REPLICA(&leader, "--owns", "us/"));
	standby.process = nodes_start(REPLICA(&standby, "--owns", "us/"));
	g_auto(outcome) status = process_run(AT(leader.process, "status"), NULL);

	assert_contains(status.output, kept(g_strdup_printf("up     %s  us/*", standby.address)));
	assert_contains(status.output, "\n└─ ");
}

static void etcd_may_ask_for_a_certificate_and_a_password(void **state)
{
	const char *certificate = certificate_new("IP:127.0.0.1");
	struct etcd *locked = etcd_new(1, certificate);

	etcd_require_password(locked, "feeds", "sesame");
#define LOCKED(...) \
	SOURCE("--etcd", locked->urls, "--etcd-user", "feeds", "--etcd-password-file", __VA_ARGS__)
#define CERTIFIED(password) \
	LOCKED(secret_file_new(password), "--etcd-ca", certificate, "--etcd-cert", certificate)
	assert_fails(1, "certificate", LOCKED(secret_file_new("sesame")));
	assert_fails(1, "invalid user ID or password", CERTIFIED("barley"));
	struct process *stranger =
		process_start(LOCKED(secret_file_new("sesame"), "--etcd-ca", certificate));

	process_await_error(stranger, "cannot use etcd");
	process_kill(stranger);
	struct process *first = nodes_start(CERTIFIED("sesame"));
	struct process *second = nodes_start(CERTIFIED("sesame"));

	assert_answers(wire_open(first), "PUBLISH X 1", ":0");
	nodes_kill(first);
	wire_await_answer(wire_open(second), "STATUS", "{\"role\":\"source\"");
	assert_answers(wire_open(second), "GET X", "1");
	etcd_free(locked);
}

/* The test plays etcd 3.6, whose errors have no member called "error". */
static void a_refusal_by_etcd_3_6_is_understood(void **state)
{
	static const char reply[] = "HTTP/1.0 403 Forbidden\r\n\r\n"
				    "{\"code\":7,\"message\":\"etcdserver: permission denied\"}";
	char address[32], request[1024];
	int listener = fixture_listen(address);
	struct process *replica =
		process_start(SOURCE("--etcd", kept(g_strconcat("http://", address, NULL))));
	int caller = accept(listener, NULL, NULL);

	assert_true(read(caller, request, sizeof(request)) > 0);
	assert_int_equal(write(caller, reply, strlen(reply)), strlen(reply));
	shutdown(caller, SHUT_WR);
	g_auto(outcome) refused = process_finish(replica);

	assert_int_equal(refused.status, 1);
	assert_contains(refused.errors, "it answered \"etcdserver: permission denied\"\n");
	close(caller);
	close(listener);
}

static int name_source(void **state)
{
	sources++;
	return 0;
}

#define story(test) cmocka_unit_test_setup_teardown(test, name_source, nodes_stop_all)

int main(void)
{
	const struct CMUnitTest tests[] = {
		story(a_rolling_upgrade_refuses_no_publish_and_shows_no_nan),
		story(clients_outlive_a_killed_leader_with_no_nan),
		story(a_frozen_leader_wakes_with_nothing_old_to_say),
		story(a_frozen_leader_drops_the_wills_of_its_devices),
		story(a_frozen_replica_drops_the_writes_that_waited_for_it),
		story(plain_readers_are_sent_away_before_plain_publishers),
		story(a_leader_outlives_its_standbys),
		story(nothing_stops_without_etcd_and_a_majority_is_enough_for_a_takeover),
		story(after_a_restart_of_all_one_that_was_current_leads),
		story(a_replica_that_cannot_be_one_says_why),
		story(status_and_metrics_show_the_roles),
		story(status_lists_the_standbys_of_a_source),
		story(etcd_may_ask_for_a_certificate_and_a_password),
		story(a_refusal_by_etcd_3_6_is_understood),
	};

	if (g_getenv("FILTER"))
		cmocka_set_test_filter(g_getenv("FILTER"));
	etcd = etcd_new(MOST_MEMBERS, NULL);
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	etcd_free(etcd);
	return failures;
}
