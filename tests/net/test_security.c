/* Static tokens, their roles, and TLS. */
#include "tests/net/nodes.h"
#include "tests/support/certificate.h"

#define TOKENS                                                                           \
	"--subscribe-token-file", secret_file_new("s-secret\n"), "--publish-token-file", \
		secret_file_new("\xef\xbb\xbfp-secret\r\n"), "--join-token-file",        \
		secret_file_new("j-secret")

static void a_stranger_can_do_nothing(void **state)
{
	static const char *const commands[] = {
		"PUBLISH X 1", "SETNX X 1", "GET X", "SUBSCRIBE X",  "PSUBSCRIBE *", "STATUS",
		"INFO",        "HELLO 3",   "PING",  "EXPLAIN =X+1", "RETIRE source"};
	struct wire *stranger = wire_open(start_source(TOKENS));

	assert_contains(wire_ask(stranger, "AUTH s-secre"), "-WRONGPASS");
	assert_contains(wire_ask(stranger, "AUTH s-secrets"), "-WRONGPASS");
	assert_contains(wire_ask(stranger, "HELLO 3 AUTH default ''"), "-WRONGPASS");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		assert_contains(wire_ask(stranger, "%s", commands[i]), "-NOAUTH");
	assert_contains(wire_ask(stranger, "HELLO 3 AUTH default s-secret"), "{server");
	assert_answers(stranger, "GET X", "null");
	assert_answers(stranger, "RESET", "RESET");
	assert_contains(wire_ask(stranger, "GET X"), "-NOAUTH");
}

static void each_token_gives_only_its_role(void **state)
{
	struct process *source = start_source(TOKENS);
	struct wire *subscriber = wire_open_as(source, "s-secret");
	struct wire *publisher = wire_open_as(source, "default p-secret");

	assert_answers(publisher, "PUBLISH X 1", ":0");
	assert_answers(publisher, "GET X", "-NOPERM to subscribe here takes the subscribe token");
	assert_answers(subscriber, "PUBLISH X 2",
	               "-NOPERM to publish here takes the publish token");
	assert_contains(wire_ask(wire_open_as(source, "j-secret"), "PUBLISH X 3"), "-NOPERM");
	assert_answers(subscriber, "GET X", "1");
	assert_answers(subscriber, "LINK 1 impostor", "-NOPERM to join here takes the join token");
	assert_reads(subscriber, "closed");
}

static void a_role_with_no_token_is_closed_unless_it_is_opened(void **state)
{
	const char *token = secret_file_new("p-secret");
	struct process *closed = start_source("--publish-token-file", token);
	struct wire *reader =
		wire_open(start_source("--publish-token-file", token, "--open", "subscribe"));

	assert_contains(wire_ask(wire_open(closed), "GET X"), "--open subscribe");
	assert_fails(1, "--open join", REPOSITORY(closed->listen, NULL));
	assert_answers(reader, "GET X", "null");
	assert_contains(wire_ask(reader, "PUBLISH X 1"), "-NOPERM");
	assert_fails(1, "--degree 0", REPOSITORY(closed->listen, "--open", "subscribe"));
}

static void repositories_join_with_the_token_and_nobody_logs_it(void **state)
{
	struct process *source = start_source(TOKENS, "--degree", "1");
	const char *wrong = secret_file_new("wrong-secret");
	g_auto(outcome) refused =
		process_run(REPOSITORY(source->listen, "--join-token-file", wrong), NULL);

	assert_int_equal(refused.status, 1);
	assert_contains(refused.errors, "WRONGPASS");
	assert_null(strstr(refused.errors, "secret"));
	assert_fails(1, "the join token", REPOSITORY(source->listen, NULL));

	start_repository(source, TOKENS, "--want", "X");
	g_setenv("NEARCAST_JOIN_TOKEN", "j-secret", true);
	struct process *edge = start_repository(source, "--open", "subscribe");

	g_unsetenv("NEARCAST_JOIN_TOKEN");
	wire_publish(wire_open_as(source, "p-secret"), "X", "5");
	assert_receives(wire_subscribe(edge, "X@1"), "5");
	g_autofree char *log = nodes_stop(source);

	assert_null(strstr(log, "secret"));
}

static void a_repository_that_is_locked_out_later_says_so_and_stays(void **state)
{
	struct process *source = start_source(NULL);
	struct process *repository = start_repository(source, NULL);
	g_autofree char *address = g_strdup(source->listen);

	nodes_kill(source);
	start_source("--listen", address, TOKENS);
	process_await_error(repository, "takes the join token");
	assert_answers(wire_open(repository), "PING", "PONG");
}

static void an_unusable_token_stops_the_node(void **state)
{
	assert_fails(1, "must hold a token", SOURCE("--join-token-file", secret_file_new(" \n")));
	assert_fails(1, "must hold a token",
	             SOURCE("--join-token-file", secret_file_new("a\nb\n")));
	assert_fails(1, "must hold a token", SOURCE("--join-token-file", "/dev/zero"));
	assert_fails(1, "No such file", SOURCE("--join-token-file", "/nonexistent"));
	g_setenv("NEARCAST_PUBLISH_TOKEN", "", true);
	assert_fails(1, "NEARCAST_PUBLISH_TOKEN must hold", SOURCE(NULL));
	g_unsetenv("NEARCAST_PUBLISH_TOKEN");
}

static void only_loopback_is_served_without_tokens(void **state)
{
	assert_fails(1, "--publish-token-file", SOURCE("--listen", "0.0.0.0:0"));
	assert_fails(1, "--publish-token-file", SOURCE("--http", "0.0.0.0:0"));
}

static void values_cross_an_overlay_in_tls(void **state)
{
	const char *pem = certificate_new("IP:127.0.0.1");
	struct process *source = start_source("--tls-cert", pem, "--tls-ca", pem, "--degree", "1");
	struct process *middle =
		start_repository(source, "--tls-cert", pem, "--tls-ca", pem, "--want", "X");
	struct process *edge =
		start_repository(source, "--tls-cert", pem, "--tls-key", pem, "--tls-ca", pem);
	struct wire *publisher = wire_open_tls(source);
	struct wire *stalled = wire_open_tls(edge);

	assert_answers(stalled, "SUBSCRIBE X", "[subscribe X :1]");
	wire_publish(publisher, "X", "0");
	assert_receives(stalled, "0");
	wire_publish_range(publisher, "X", 1, 50000);
	wire_await_value(stalled, "50000");
	assert_answers(wire_open_tls(middle), "GET X", "50000");
	assert_answers(publisher, "QUIT", "OK");
	assert_reads(publisher, "closed");
}

static void a_certificate_must_be_trusted_and_for_the_host(void **state)
{
	const char *pem = certificate_new("DNS:localhost");
	const char *other = certificate_new("DNS:localhost");
	struct process *source = start_source("--tls-cert", pem);
	g_autofree char *by_name = g_strconcat("localhost", strrchr(source->listen, ':'), NULL);

	assert_fails(1, "IP address mismatch",
	             REPOSITORY(source->listen, "--tls-cert", pem, "--tls-ca", pem));
	assert_fails(1, "is not trusted",
	             REPOSITORY(by_name, "--tls-cert", pem, "--tls-ca", other));
	assert_fails(1, "is not trusted", REPOSITORY(by_name, "--tls-cert", pem));
	nodes_start(REPOSITORY(by_name, "--tls-cert", other, "--tls-ca", pem));
	assert_fails(1, "the certificate's key", SOURCE("--tls-cert", pem, "--tls-key", other));
	assert_fails(1, "No such file", SOURCE("--tls-cert", "/nonexistent"));
}

static void tls_and_plain_text_tell_each_other_apart(void **state)
{
	const char *pem = certificate_new("IP:127.0.0.1");
	struct process *secure = start_source("--tls-cert", pem);
	struct process *plain = start_source(NULL);
	struct wire *client = wire_open(secure);

	assert_contains(wire_ask(client, "PUBLISH X 1"), "-ERR this port takes only TLS");
	assert_reads(client, "closed");
	assert_answers(wire_open_tls(secure), "GET X", "null");
	assert_fails(1, "takes only TLS", REPOSITORY(secure->listen, NULL));
	assert_fails(1, "does not use TLS", REPOSITORY(plain->listen, "--tls-cert", pem));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(a_stranger_can_do_nothing),
		node_test(each_token_gives_only_its_role),
		node_test(a_role_with_no_token_is_closed_unless_it_is_opened),
		node_test(repositories_join_with_the_token_and_nobody_logs_it),
		node_test(a_repository_that_is_locked_out_later_says_so_and_stays),
		node_test(an_unusable_token_stops_the_node),
		node_test(only_loopback_is_served_without_tokens),
		node_test(values_cross_an_overlay_in_tls),
		node_test(a_certificate_must_be_trusted_and_for_the_host),
		node_test(tls_and_plain_text_tell_each_other_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
