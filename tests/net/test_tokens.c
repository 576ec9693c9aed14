/* The life of a signed token: how it is made, checked, renewed, limited and ended. */
#include "tests/http/web.h"
#include "tests/net/guarded.h"

#include <openssl/pem.h>
#include <signal.h>

#define READS_US "'subscribe':['us/*']"
#define FAR_OFF "'exp':99999999999"

static void reload(struct process *node, const char *says)
{
	kill(node->pid, SIGHUP);
	process_await_error(node, says);
}

static void assert_token_refused(const struct process *node, const char *token, const char *why)
{
	struct wire *wire = wire_open(node);
	const char *reply = wire_ask(wire, "AUTH %s", token);

	assert_contains(reply, "-WRONGPASS");
	assert_contains(reply, why);
	assert_contains(wire_ask(wire, "GET us/A"), "-NOAUTH");
}

static void only_a_sound_token_is_taken(void **state)
{
	static const struct {
		const char *claims, *why;
	} unsound[] = {
		{"{" READS_US "}", "\"exp\" must be there"},
		{"{'exp':null," READS_US "}", "\"exp\" must be there"},
		{"{'exp':'99999999999'," READS_US "}", "\"exp\" must be there"},
		{"{'exp':1000000000," READS_US "}", "expired, at 2001-09-09T01:46:40Z"},
		{"{'exp':-1e300," READS_US "}", "expired"},
		{"{'nbf':4000000000," FAR_OFF "," READS_US "}", "not valid before 2096"},
		{"{" FAR_OFF "}", "neither"},
		{"{" FAR_OFF ",'subscribe':'us/*'}", "a list of patterns"},
		{"{" FAR_OFF ",'subscribe':[1]}", "a list of patterns"},
		{"{" FAR_OFF ",'subscribe':['us/[']}", "has a [ with no ]"},
		{"{" FAR_OFF ",'subscribe':['=A']}", "is an expression"},
		{"{" FAR_OFF "," READS_US ",'limits':{'subs':1}}", "not a limit"},
		{"{" FAR_OFF "," READS_US ",'limits':{'names':-1}}", "whole number"},
		{"{" FAR_OFF "," READS_US ",'aud':'billing'}", "has no --token-audience"},
		{"[1]", ""},
	};
	const char *good = "{'nbf':1000000000,'exp':1e300," READS_US "}";
	struct process *source = start_source(GUARDED);

	for (size_t i = 0; i < G_N_ELEMENTS(unsound); i++)
		assert_token_refused(source,
		                     token_forge(HS256_HEADER, unsound[i].claims, G_CHECKSUM_SHA256,
		                                 SIGNING_SECRET),
		                     unsound[i].why);
	const char *const ill_signed[] = {
		token_forge("{\"alg\":\"none\"}", good, 0, NULL),
		token_forge("{\"alg\":\"None\"}", good, G_CHECKSUM_SHA256, SIGNING_SECRET),
		token_forge("{}", good, G_CHECKSUM_SHA256, SIGNING_SECRET),
		token_forge(HS256_HEADER, good, 0, NULL),
		token_forge(HS256_HEADER, good, G_CHECKSUM_SHA256, SIGNING_SECRET "?"),
		token_forge("{\"alg\":\"HS512\"}", good, G_CHECKSUM_SHA512, SIGNING_SECRET),
		token_forge("{\"alg\":\"RS256\"}", good, G_CHECKSUM_SHA256, SIGNING_SECRET),
		"..",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(ill_signed); i++)
		assert_token_refused(source, ill_signed[i],
		                     "not signed with this node's key, by HS256");
	assert_token_refused(source, "'" SIGNING_SECRET "'", "not one of this node's tokens");
	wire_sign_in(source,
	             token_forge("{\"alg\":\"HS256\"}", good, G_CHECKSUM_SHA256, SIGNING_SECRET));
}

static void a_node_with_an_audience_takes_only_tokens_that_name_it(void **state)
{
	struct process *source = start_source(GUARDED, "--token-audience", "prices");
	g_auto(outcome) made = process_run(WORDS("nearcast", "token", "--key-file",
	                                         secret_file_new(SIGNING_SECRET), "--subscribe",
	                                         "*", "--audience", "prices"),
	                                   NULL);

	wire_sign_in(source, g_strchomp(made.output));
	wire_sign_in(source, token_with(READS_US ",'aud':['billing',1,'prices']"));
	assert_token_refused(source, token_with(READS_US ",'aud':['prices-test']"), "must name");
	assert_token_refused(source, token_with(READS_US), "must name");
}

static void a_key_alone_closes_every_role(void **state)
{
	struct process *source = start_source("--token-key-file", secret_file_new(SIGNING_SECRET));

	assert_answers(wire_open(source), "GET X",
	               "-NOAUTH to subscribe here takes a signed token");
	assert_contains(wire_ask(wire_open(source), "PUBLISH X 1"), "-NOAUTH");
	assert_fails(1, "--open join", REPOSITORY(source->listen, NULL));
}

static void opening_another_role_shows_a_signed_reader_no_more(void **state)
{
	struct process *source = start_source("--token-key-file", secret_file_new(SIGNING_SECRET),
	                                      "--open", "publish,join");
	struct wire *reader = wire_sign_in(source, token_with(READS_US));

	assert_answers(reader, "MSET uk/A 1", "OK");
	assert_contains(wire_ask(reader, "GET uk/A"), "-NOPERM");
	assert_contains(wire_ask(reader, "EXPLAIN uk/A"), "-NOPERM");
}

struct key_files {
	const char *private, *public;
};

static struct key_files key_files_of(EVP_PKEY *key)
{
	struct key_files files = {secret_file_new(""), secret_file_new("")};
	FILE *private = fopen(files.private, "w"), *public = fopen(files.public, "w");

	assert_true(PEM_write_PrivateKey(private, key, NULL, NULL, 0, NULL, NULL));
	assert_true(PEM_write_PUBKEY(public, key));
	fclose(private);
	fclose(public);
	EVP_PKEY_free(key);
	return files;
}

static const char *token_from_command(const char *key_file)
{
	g_auto(outcome) made =
		process_run(WORDS("nearcast", "token", "--key-file", key_file, "--subscribe",
	                          "us/*", "--publish", "us/A", "--limit", "names=1", "--ttl", "8h"),
	                    NULL);

	assert_int_equal(made.status, 0);
	return g_intern_string(g_strchomp(made.output));
}

static void the_command_signs_with_each_kind_of_key(void **state)
{
	struct key_files rsa = key_files_of(EVP_RSA_gen(2048)),
			 ec = key_files_of(EVP_EC_gen("P-256"));
	const char *secret = secret_file_new(SIGNING_SECRET "\r\n");
	const char *const signers[] = {rsa.private, ec.private, secret};
	struct process *source = start_source("--token-key-file", rsa.public, "--token-key-file",
	                                      ec.public, "--token-key-file", secret);

	for (size_t i = 0; i < G_N_ELEMENTS(signers); i++) {
		struct wire *wire = wire_sign_in(source, token_from_command(signers[i]));

		assert_answers(wire, "MSET us/A 7", "OK");
		assert_answers(wire, "GET us/A", "7");
		assert_contains(wire_ask(wire, "PUBLISH us/B 7"), "-NOPERM");
		assert_contains(wire_ask(wire, "SUBSCRIBE us/A us/B"), "limit of 1 names");
	}
	g_autofree char *pem = NULL;
	const char *claims = "{" FAR_OFF "," READS_US "}";

	g_file_get_contents(rsa.public, &pem, NULL, NULL);
	assert_token_refused(source, token_forge(HS256_HEADER, claims, G_CHECKSUM_SHA256, pem),
	                     "not signed");
	assert_token_refused(source,
	                     token_forge(HS256_HEADER, claims, G_CHECKSUM_SHA256, g_strchomp(pem)),
	                     "not signed");
	assert_token_refused(source, token_from_command(key_files_of(EVP_EC_gen("P-256")).private),
	                     "by RS256 or ES256 or HS256");
	assert_fails(1, "only a public key", SOURCE("--token-key-file", ec.private));
	assert_fails(1, "takes a private key",
	             WORDS("nearcast", "token", "--key-file", ec.public, "--subscribe", "*"));
}

static void a_weak_key_stops_the_node(void **state)
{
	const char *const cases[][2] = {
		{secret_file_new("hunter2\n"), "openssl rand -hex 32"},
		{secret_file_new(""), "under 32 bytes"},
		{secret_file_new("{\"kty\":\"RSA\",\"e\":\"AQAB\",\"n\":\"0vx7agoebGcQSuuPiLJ\"}"),
	         "not in PEM"},
		{secret_file_new(SIGNING_SECRET "\n" SIGNING_SECRET), "one line"},
		{key_files_of(EVP_RSA_gen(1024)).public, "at least 2048 bits"},
		{"/nonexistent", "cannot read the key"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_fails(1, cases[i][1], SOURCE("--token-key-file", cases[i][0]));
}

/* Renews with ever longer lives until one arrives in time, as it may not on a starved machine. */
static void shorten_life(struct wire *wire, const char *members)
{
	for (double seconds = 0.1;
	     strcmp(wire_ask(wire, "AUTH %s", token_lasting(seconds, members)), "OK") != 0;)
		seconds *= 2;
}

static void subscriptions_and_holds_end_with_the_token(void **state)
{
	struct process *source = start_source(GUARDED, "--stale-after", "200ms");
	struct wire *staff = wire_sign_in(source, "staff");
	struct wire *reader = wire_sign_in(source, token_with(READS_US));
	struct wire *feed = wire_sign_in(source, token_with("'publish':['us/*']"));

	assert_answers(staff, "MSET us/B 2", "OK");
	assert_answers(reader, "SUBSCRIBE us/B", "<subscribe us/B :1>");
	assert_receives(reader, "2");
	shorten_life(reader, READS_US);
	assert_answers(feed, "CLIENT HOLD ON", "OK");
	assert_answers(feed, "MSET us/A 1", "OK");
	shorten_life(feed, "'publish':['us/*']");
	assert_receives(reader, "NaN");
	assert_reads(reader, "closed");
	wire_await_answer(staff, "GET us/A", "NaN");
}

/* For a reply and pushes, which may come in any order. */
static const char *read_several(struct wire *wire, int count)
{
	g_autoptr(GString) heard = g_string_new(NULL);

	while (count-- > 0)
		g_string_append(heard, wire_read(wire));
	return g_intern_string(heard->str);
}

static void a_renewal_narrows_and_widens_what_is_followed(void **state)
{
	struct process *source = start_source(GUARDED);
	struct wire *staff = wire_sign_in(source, "staff");
	struct wire *reader = wire_sign_in(source, token_with("'subscribe':['A','B']"));

	assert_answers(staff, "MSET A 1 C 3", "OK");
	assert_answers(reader, "PSUBSCRIBE *", "<psubscribe * :1>");
	assert_reads(reader, "<pmessage * A 1>");
	assert_answers(reader, "SUBSCRIBE =A+1", "<subscribe =A+1 :2>");
	assert_receives(reader, "2");
	wire_send(reader, "AUTH %s", token_with("'subscribe':['B','C']"));
	const char *heard = read_several(reader, 5);

	assert_contains(heard, "<pmessage * A NaN>");
	assert_contains(heard, "<message =A+1 NaN><unsubscribe =A+1 :1>");
	assert_contains(heard, "<pmessage * C 3>");
	assert_contains(heard, "OK");
	assert_answers(staff, "MSET A 4 B 5", "OK");
	assert_reads(reader, "<pmessage * B 5>");
	assert_contains(wire_ask(reader, "AUTH %s", token_lasting(-1, READS_US)), "expired");
	wire_send(reader, "AUTH staff");
	assert_contains(read_several(reader, 2), "<pmessage * A 4>");
	assert_contains(wire_ask(reader, "AUTH %s", token_with(READS_US)),
	                "end the subscriptions first");
}

static void commands_may_follow_a_renewal_that_takes_many_turns(void **state)
{
	enum { CHANNELS = 4000 };
	static const char *const commands[] = {"UNSUBSCRIBE", "AUTH staff\r\nUNSUBSCRIBE"};
	struct process *source = start_source(GUARDED);
	g_autoptr(GString) names = g_string_new(NULL);

	for (int i = 0; i < CHANNELS; i++)
		g_string_append_printf(names, " us/%d", i);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		struct wire *wire = wire_sign_in(source, token_with(READS_US));
		int ended = 0;

		wire_send(wire, "SUBSCRIBE%s\r\nAUTH %s\r\n%s\r\nPING", names->str,
		          token_with("'subscribe':['us/1*']"), commands[i]);
		for (const char *reply; strcmp(reply = wire_read(wire), "PONG") != 0;)
			ended += g_str_has_prefix(reply, "<unsubscribe us/");
		assert_int_equal(ended, CHANNELS);
		wire_send(wire,
		          "RESET\r\nHELLO 3 AUTH default %s\r\nSUBSCRIBE%s\r\nAUTH %s\r\nQUIT",
		          token_with(READS_US), names->str, token_with("'subscribe':['A']"));
		while (strcmp(wire_read(wire), "closed") != 0)
			continue;
	}
}

static void each_limit_refuses_and_is_given_back(void **state)
{
	static const struct {
		const char *limit, *verb, *first, *second;
	} cases[] = {
		{"'subscriptions':2", "SUBSCRIBE", "us/A us/B", "us/C"},
		{"'names':2", "SUBSCRIBE", "'=\"us/A\"+\"us/B\"'", "us/C"},
		{"'expressions':1", "SUBSCRIBE", "=1+2", "=1+3"},
		{"'operands':5", "SUBSCRIBE", "=1+2+3", "=1+3"},
		{"'samples':700", "SUBSCRIBE", "'=avg(\"us/A\",10m)'", "'=avg(\"us/A\",last 101)'"},
		{"'samples':1", "SUBSCRIBE", "'=avg(\"us/A\",900ms)'", "'=avg(\"us/A\",1ms)'"},
		{"'patterns':5", "SUBSCRIBE", "'=max(\"us/*\")'", "'=sum(\"us/*\")'"},
		{"'patterns':5", "PSUBSCRIBE", "*", "us/*"},
	};
	struct process *source = start_source(GUARDED);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *members =
			g_strdup_printf(READS_US ",'limits':{%s}", cases[i].limit);
		struct wire *wire = wire_sign_in(source, token_with(members));
		const char *reply, *verb = cases[i].verb;

		wire_send(wire, "%s %s\r\n%s %s", verb, cases[i].first, verb, cases[i].second);
		assert_contains(wire_read(wire), "subscribe");
		while ((reply = wire_read(wire))[0] == '<')
			continue;
		assert_contains(reply, "-ERR this token has a limit of");
		wire_send(wire, "UNSUBSCRIBE\r\nPUNSUBSCRIBE\r\nPING");
		while (strcmp(wire_read(wire), "PONG") != 0)
			continue;
		assert_contains(wire_ask(wire, "%s %s", verb, cases[i].second), "subscribe");
	}
}

#define ACME READS_US ",'sub':'acme'"

static void a_holder_has_a_limit_on_its_connections(void **state)
{
	const char *members = ACME ",'limits':{'connections':1}";
	struct process *source = start_source(GUARDED);
	struct wire *first = wire_sign_in(source, token_with(members)), *second = wire_open(source);
	g_autofree char *sign_in = g_strconcat("AUTH ", token_lasting(900, members), NULL);

	assert_contains(wire_ask(second, "%s", sign_in),
	                "-TRYAGAIN this token has a limit of 1 connections");
	assert_answers(first, sign_in, "OK");
	wire_sign_in(source, token_with(READS_US ",'limits':{'connections':1}"));
	wire_close(first);
	wire_await_answer(second, sign_in, "OK");
}

static void the_connections_of_a_holder_share_a_limit_and_their_channels(void **state)
{
	struct process *source = start_source(GUARDED);
	struct wire *first = NULL, *last = wire_sign_in(source, token_with(ACME));
	const char *another = "SUBSCRIBE '=sum(\"us/B\",last 5)'";

	for (int i = 0; i < 10; i++) {
		struct wire *wire = wire_sign_in(source, token_lasting(900 + i, ACME));

		assert_contains(wire_ask(wire, "SUBSCRIBE '=max(\"us/%d\",last 400000)'", i),
		                "<subscribe");
		first = first ? first : wire;
	}
	assert_contains(wire_ask(last, "%s", another), "for all its holder's connections");
	assert_contains(wire_ask(wire_sign_in(source, token_with(READS_US)), "%s", another),
	                "<subscribe");
	assert_contains(wire_ask(wire_sign_in(source, token_with(ACME)),
	                         "SUBSCRIBE '=max(\"us/9\",last 400000)'"),
	                "<subscribe");
	wire_close(first);
	wire_await_answer(last, another, "<subscribe");
}

static void only_the_matches_that_it_may_read_count_against_a_token(void **state)
{
	struct process *source = start_source(GUARDED);
	struct wire *staff = wire_sign_in(source, "staff");
	const char *token = token_with(READS_US ",'limits':{'subscriptions':2}");
	struct wire *reader = wire_sign_in(source, token);

	assert_answers(staff, "MSET uk/A 1 uk/B 2 uk/C 3 us/A 4", "OK");
	assert_answers(reader, "PSUBSCRIBE *", "<psubscribe * :1>");
	assert_reads(reader, "<pmessage * us/A 4>");
	assert_answers(staff, "MSET us/B 5", "OK");
	assert_contains(wire_read(reader),
	                "-ERR cannot follow all of \"*\": this token has a limit of 2");
	assert_reads(reader, "closed");
	g_auto(outcome) stopped =
		process_run(WORDS("nearcast", "subscribe", "us/*", "--server", source->listen,
	                          "--token-file", secret_file_new(token)),
	                    NULL);

	assert_int_equal(stopped.status, 1);
	assert_contains(stopped.errors, "limit of 2 subscriptions");
}

#define FEED "'publish':['us/*'],'limits':{'items':3}"
#define NO_ROOM(name) \
	"-NOPERM this token may not create \"" name "\": its holder has a limit of 3 items"

static void a_holder_has_a_limit_on_the_items_that_it_creates(void **state)
{
	struct process *source = start_source(GUARDED);
	struct wire *staff = wire_sign_in(source, "staff");
	struct wire *near = wire_sign_in(source, token_with(FEED));
	struct wire *far =
		wire_sign_in(start_repository(source, GUARDED), token_lasting(900, FEED));

	assert_answers(staff, "MSET us/old 1", "OK");
	assert_answers(near, "MSET us/A 1 us/old 2", "OK");
	assert_answers(far, "MSET us/B 1 us/C 1 us/D 1", NO_ROOM("us/D"));
	assert_answers(far, "MSET us/B 1 us/C 1 us/B 2", "OK");
	assert_answers(near, "PUBLISH us/D 1", NO_ROOM("us/D"));
	assert_answers(far, "SETNX us/D 1", NO_ROOM("us/D"));
	assert_answers(near, "MSET us/A 3 us/C 3", "OK");
	assert_answers(staff, "MGET us/A us/B us/C us/D", "[3 2 3 null]");

	assert_answers(staff, "DEL us/A us/old", ":2");
	assert_answers(near, "PUBLISH us/D 1", ":0");
	assert_answers(near, "PUBLISH us/E 1", NO_ROOM("us/E"));
	assert_answers(wire_sign_in(source, token_with(FEED ",'sub':'other'")), "MSET us/E 1",
	               "OK");
	assert_answers(near, "AUTH staff", "OK");
	assert_answers(near, "MSET us/F 1", "OK");
}

static void restored_items_count_against_that_limit(void **state)
{
	struct process *source = start_source(GUARDED);
	struct wire *feed = wire_sign_in(source, token_with(FEED));

	assert_answers(feed, "CLIENT HOLD ON", "OK");
	assert_answers(feed, "MSET us/A 1 us/B 1", "OK");
	wire_send(feed, "CLIENT PUBLISHER 7 0\r\nRESTORE us/C 1 1 1 1 0 0 us/D 1 1 1 1 0 0");
	while (strcmp(wire_read(feed), "<unheld us/D>") != 0)
		continue;
	assert_answers(wire_sign_in(source, "staff"), "MGET us/C us/D", "[1 null]");
}

static long items_at(const struct process *node)
{
	const char *line = "\nnearcast_items ";
	const char *metrics = web_get(node, "/metrics?access_token=staff")->body;

	assert_contains(metrics, line);
	return strtol(strstr(metrics, line) + strlen(line), NULL, 10);
}

static void a_repository_keeps_no_copy_that_no_reader_may_read(void **state)
{
	struct process *source = start_source(GUARDED),
		       *repository = start_repository(source, GUARDED, "--http", "127.0.0.1:0");
	struct wire *us = wire_sign_in(repository, token_with(READS_US));
	struct wire *uk = wire_sign_in(repository, token_with("'subscribe':['uk/*']"));
	struct wire *staff = wire_sign_in(repository, "staff");

	assert_answers(staff, "MSET fr/A 1 uk/A 2 us/A 3", "OK");
	assert_answers(us, "PSUBSCRIBE *", "<psubscribe * :1>");
	assert_reads(us, "<pmessage * us/A 3>");
	assert_int_equal(items_at(repository), 1);
	assert_answers(uk, "PSUBSCRIBE *", "<psubscribe * :1>");
	assert_reads(uk, "<pmessage * uk/A 2>");
	assert_answers(staff, "PSUBSCRIBE *", "<psubscribe * :1>");
	while (strcmp(wire_read(staff), "<pmessage * fr/A 1>") != 0)
		continue;
	assert_answers(us, "PING", "PONG");
}

static void deleted_items_that_nobody_could_read_do_not_pile_up(void **state)
{
	enum { NAMES = 5000, AT_ONCE = 500 };
	struct process *source = start_source(GUARDED);
	struct process *repository = start_repository(source, GUARDED, "--http", "127.0.0.1:0");
	struct wire *customer = wire_sign_in(repository, token_with(READS_US));
	struct wire *staff = wire_sign_in(repository, "staff"),
		    *feed = wire_sign_in(source, "staff");

	assert_answers(customer, "PSUBSCRIBE *", "<psubscribe * :1>");
	assert_answers(staff, "PSUBSCRIBE *", "<psubscribe * :1>");
	assert_answers(staff, "PUNSUBSCRIBE *", "<punsubscribe * :0>");
	for (int first = 0; first < NAMES; first += AT_ONCE) {
		g_autoptr(GString) pairs = g_string_new(NULL), names = g_string_new(NULL);

		for (int i = first; i < first + AT_ONCE; i++) {
			g_string_append_printf(pairs, " uk/%d 1", i);
			g_string_append_printf(names, " uk/%d", i);
		}
		assert_string_equal(wire_ask(feed, "MSET%s us/%d 1", pairs->str, first), "OK");
		assert_receives(customer, "1");
		assert_string_equal(wire_ask(feed, "DEL%s", names->str), ":500");
	}
	gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;

	while (items_at(repository) > NAMES / 2) {
		assert_true(g_get_monotonic_time() < deadline);
		g_usleep(10000);
	}
}

static void a_reader_cannot_keep_a_repository_asking_for_new_names(void **state)
{
	struct process *repository = start_repository(start_source(GUARDED), GUARDED);
	struct wire *reader =
		wire_sign_in(repository, token_with(READS_US ",'limits':{'names':2}"));
	const char *reply = "null";

	for (int i = 0; i < 100 && !strcmp(reply, "null"); i++)
		reply = wire_ask(reader, "GET us/%d", i);
	assert_contains(reply, "limit of 4 new names in 5 s");
}

static void the_owner_checks_the_token_for_itself(void **state)
{
	const char *join = secret_file_new("staff"), *key = secret_file_new(SIGNING_SECRET);
	struct process *source = start_source("--join-token-file", join, "--token-key-file", key,
	                                      "--stale-after", "200ms");
	/* This one lets anyone publish anything, and so leaves the scope to the owner. */
	struct process *lax =
		start_repository(source, "--join-token-file", join, "--token-key-file",
	                         secret_file_new(SIGNING_SECRET), "--open", "publish");
	g_autofree char *padding = g_strnfill(5000, 'x');
	g_autofree char *members = g_strdup_printf("'publish':['us/*'],'jti':'%s'", padding);
	struct wire *feed = wire_sign_in(lax, token_with(members));

	assert_answers(feed, "CLIENT HOLD ON", "OK");
	assert_answers(feed, "MSET us/A 1", "OK");
	assert_answers(feed, "MSET us/A 2 uk/A 2", "-NOPERM this token may not publish \"uk/A\"");
	assert_string_equal(wire_ask(feed, "AUTH %s", token_with("'publish':['uk/*']")), "OK");
	assert_answers(feed, "MSET uk/A 3", "OK");
	assert_contains(wire_ask(feed, "DEL us/A"), "-NOPERM");
	assert_contains(wire_ask(wire_open(lax), "MSET us/A 4"), "takes a signed token");

	struct wire *staff = wire_sign_in(source, "staff");

	assert_answers(staff, "MGET us/A uk/A", "[1 3]");
	rewrite(key, "another secret, which is long enough too");
	reload(source, "reloaded");
	assert_contains(wire_ask(feed, "MSET uk/A 5"), "not signed with this node's key");
	wire_await_answer(staff, "GET uk/A", "NaN");
}

static void an_owner_ends_a_token_that_the_other_node_cannot_read(void **state)
{
	struct process *source =
		start_source("--open", "join", "--token-key-file", secret_file_new(SIGNING_SECRET));
	struct wire *feed =
		wire_sign_in(start_repository(source, NULL), token_with("'publish':['A']"));

	assert_answers(feed, "MSET A 1", "OK");
	shorten_life(feed, "'publish':['A']");
	wire_await_answer(feed, "MSET A 2", "-NOPERM the token has expired");
}

static void a_reload_ends_only_what_is_no_longer_taken(void **state)
{
	const char *key = secret_file_new(SIGNING_SECRET), *token = secret_file_new("old");
	struct process *source =
		start_source("--token-key-file", key, "--subscribe-token-file", token);
	struct wire *customer = wire_sign_in(source, token_with(READS_US));
	struct wire *staff = wire_sign_in(source, "old");

	rewrite(token, "new");
	rewrite(key, "short");
	reload(source, "cannot reload, so nothing has changed: cannot use the key");
	assert_answers(staff, "GET X", "null");
	assert_token_refused(source, "new", "not one of");

	rewrite(key, SIGNING_SECRET);
	kill(source->pid, SIGHUP);
	assert_reads(staff, "closed");
	assert_answers(wire_sign_in(source, "new"), "GET X", "null");
	assert_answers(customer, "GET us/A", "null");

	rewrite(key, "another secret, which is long enough too");
	kill(source->pid, SIGHUP);
	assert_reads(customer, "closed");
	assert_token_refused(source, token_with(READS_US), "not signed");
}

static void a_reload_changes_the_certificate_and_keeps_the_connections(void **state)
{
	const char *path = certificate_new("IP:127.0.0.1"), *next = certificate_new("IP:127.0.0.1");
	struct process *source = start_source("--tls-cert", path);
	struct wire *early = wire_open_tls(source);
	const char *const *publish = WORDS("nearcast", "publish", "A", "1", "--server",
	                                   source->listen, "--tls-ca", next);
	g_autofree char *pem = NULL;

	assert_answers(early, "GET A", "null");
	assert_fails(1, "not trusted", publish);
	g_file_get_contents(next, &pem, NULL, NULL);
	rewrite(path, pem);
	reload(source, "reloaded");
	g_auto(outcome) published = process_run(publish, NULL);

	assert_string_equal(published.errors, "");
	assert_int_equal(published.status, 0);
	assert_answers(early, "GET A", "1");
}

static void links_come_back_under_a_new_join_token(void **state)
{
	const char *path = secret_file_new("old");
	struct process *source = start_source("--join-token-file", path, "--open", "publish");
	struct process *repository =
		start_repository(source, "--join-token-file", path, "--open", "subscribe");
	struct wire *reader = wire_subscribe(repository, "A");

	rewrite(path, "new");
	reload(source, "this node no longer takes the token");
	process_await_error(repository, "turns this node away");
	assert_answers(wire_open(source), "MSET A 1", "OK");
	reload(repository, "reloaded");
	wire_await_value(reader, "1");
}

static void a_subscriber_follows_its_token_file_and_fails_over(void **state)
{
	struct process *source = start_source(GUARDED), *near = start_repository(source, GUARDED);
	struct wire *staff = wire_sign_in(source, "staff");
	const char *path = secret_file_new(token_with(READS_US));

	assert_answers(staff, "MSET us/A 1 uk/A 2", "OK");
	struct process *reader = process_start(WORDS("nearcast", "subscribe", "*", "--server",
	                                             near->listen, "--token-file", path));

	assert_string_equal(process_read_line(reader), "us/A\t1");
	rewrite(path, token_with("'subscribe':['us/*','uk/*']"));
	assert_string_equal(process_read_line(reader), "uk/A\t2");
	rewrite(path, token_lasting(-1, READS_US));
	nodes_kill(near);
	process_await_error(reader, "the token has expired");
	assert_contains(process_read_line(reader), "NaN");
	assert_contains(process_read_line(reader), "NaN");
	rewrite(path, token_with(READS_US));
	assert_string_equal(process_read_line(reader), "us/A\t1");
	process_kill(reader);
}

static void a_feed_goes_on_past_an_item_that_its_token_lacks(void **state)
{
	struct process *source = start_source(GUARDED);
	const char *path = secret_file_new(token_with("'publish':['us/*']"));
	g_auto(outcome) fed = process_run(WORDS("nearcast", "publish", "--keep", "--server",
	                                        source->listen, "--token-file", path),
	                                  "uk/A 1\nus/A 2\n");

	assert_int_equal(fed.status, 1);
	assert_contains(fed.errors, "may not publish \"uk/A\"");
	assert_answers(wire_sign_in(source, "staff"), "MGET uk/A us/A", "[null 2]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(only_a_sound_token_is_taken),
		node_test(a_node_with_an_audience_takes_only_tokens_that_name_it),
		node_test(a_key_alone_closes_every_role),
		node_test(opening_another_role_shows_a_signed_reader_no_more),
		node_test(the_command_signs_with_each_kind_of_key),
		node_test(a_weak_key_stops_the_node),
		node_test(subscriptions_and_holds_end_with_the_token),
		node_test(a_renewal_narrows_and_widens_what_is_followed),
		node_test(commands_may_follow_a_renewal_that_takes_many_turns),
		node_test(each_limit_refuses_and_is_given_back),
		node_test(a_holder_has_a_limit_on_its_connections),
		node_test(the_connections_of_a_holder_share_a_limit_and_their_channels),
		node_test(only_the_matches_that_it_may_read_count_against_a_token),
		node_test(a_holder_has_a_limit_on_the_items_that_it_creates),
		node_test(restored_items_count_against_that_limit),
		node_test(a_repository_keeps_no_copy_that_no_reader_may_read),
		node_test(deleted_items_that_nobody_could_read_do_not_pile_up),
		node_test(a_reader_cannot_keep_a_repository_asking_for_new_names),
		node_test(the_owner_checks_the_token_for_itself),
		node_test(an_owner_ends_a_token_that_the_other_node_cannot_read),
		node_test(a_reload_ends_only_what_is_no_longer_taken),
		node_test(a_reload_changes_the_certificate_and_keeps_the_connections),
		node_test(links_come_back_under_a_new_join_token),
		node_test(a_subscriber_follows_its_token_file_and_fails_over),
		node_test(a_feed_goes_on_past_an_item_that_its_token_lacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
