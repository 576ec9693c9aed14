/* Names in an expression that nobody has published, over each interface. */
#include "tests/http/web.h"
#include "tests/net/nodes.h"

#define AT(node, ...) WORDS("nearcast", __VA_ARGS__, "--server", (node)->listen)

/* Two sources, with us/A and fx/R published, and a repository, which it returns. */
static struct process *start_desk(void)
{
	struct process *newyork = start_source("--name", "newyork", "--owns", "us/");
	struct process *london =
		start_source("--name", "london", "--owns", "fx/", "--join", newyork->listen);

	wire_publish(wire_open(newyork), "us/A", "100");
	wire_publish(wire_open(newyork), "us/DEAD", "nan");
	wire_publish(wire_open(london), "fx/R", "2");
	return start_repository(newyork, "--http", "127.0.0.1:0");
}

/* `names` is the JSON, or NULL for none. */
static void assert_unknown(struct wire *wire, const char *expression, const char *names)
{
	const char *found = strstr(wire_ask(wire, "EXPLAIN '%s'", expression), "\"unknown\":");
	g_autofree char *expected = g_strconcat("\"unknown\":", names, "}", NULL);

	assert_string_equal(found ? found : "none", names ? expected : "none");
}

static void explain_lists_each_unknown_name_once(void **state)
{
	struct wire *wire = wire_open(start_desk());

	assert_unknown(wire, "=\"us/A\"/\"fx/R\"", NULL);
	assert_unknown(wire, "=\"us/A\"+\"us/DEAD\"", NULL);
	assert_unknown(wire, "=\"us/a\"*\"fx/r\"+\"us/a\"+\"us/A\"@1%", "[\"us/a\",\"fx/r\"]");
	assert_unknown(wire, "us/B@1", "[\"us/B\"]");
	assert_unknown(wire, "=max(\"us/*\")+min(\"fx/x*\")+sum(\"*\")", "[\"fx/x*\"]");
}

static void a_number_does_not_hide_an_unknown_name(void **state)
{
	struct wire *wire = wire_open(start_desk());

	assert_answers(wire, "GET '=sum(\"us/a\",1m)'", "0");
	assert_unknown(wire, "=sum(\"us/a\",1m)", "[\"us/a\"]");
	assert_unknown(wire, "=count(\"us/a*\")", "[\"us/a*\"]");
	assert_unknown(wire, "=fuse(sensor(\"us/A\",1),sensor(\"fx/r\",1))", "[\"fx/r\"]");
}

static void a_name_is_known_from_its_publish_until_its_deletion(void **state)
{
	struct wire *wire = wire_open(start_source("--define", "D=A*2"));

	assert_unknown(wire, "=A+D", "[\"A\"]");
	wire_publish(wire, "A", "1");
	assert_unknown(wire, "=A+D", NULL);
	assert_answers(wire, "DEL A", ":1");
	assert_unknown(wire, "=A+D", "[\"A\"]");
}

static void explain_looks_inside_the_definitions_of_its_source(void **state)
{
	struct wire *wire = wire_open(start_source("--define", "spread=A-b", "--define",
	                                           "total=sum(spread+c,1m)+count(\"x*\")"));

	wire_publish(wire, "A", "1");
	assert_unknown(wire, "spread", "[\"b\"]");
	assert_unknown(wire, "=2*total", "[\"b\",\"c\",\"x*\"]");
	assert_unknown(wire, "=d+spread+b", "[\"d\",\"b\"]");
	wire_publish(wire, "b", "1");
	assert_unknown(wire, "spread", NULL);
}

static void only_a_client_that_asks_gets_pushes(void **state)
{
	struct wire *wire = wire_open(start_source(NULL));

	assert_contains(wire_ask(wire, "CLIENT UNKNOWN ON"), "after HELLO 3");
	wire_ask(wire, "HELLO 3");
	wire_ask(wire, "SUBSCRIBE =X+1");
	assert_receives(wire, "NaN");
	assert_answers(wire, "CLIENT UNKNOWN ON", "OK");
	wire_ask(wire, "SUBSCRIBE =A+B@1");
	assert_receives(wire, "NaN");
	assert_reads(wire, "<unknown =A+B@1 A>");
	assert_reads(wire, "<unknown =A+B@1 B>");
}

static void subscribing_again_adds_no_second_search(void **state)
{
	struct wire *wire = wire_open(start_source(NULL));

	wire_ask(wire, "HELLO 3");
	assert_answers(wire, "CLIENT UNKNOWN ON", "OK");
	wire_send(wire, "SUBSCRIBE =A+1 =A+1 =B+1");
	while (!g_str_equal(wire_read(wire), "<unknown =A+1 A>"))
		continue;
	assert_reads(wire, "<unknown =B+1 B>");
}

static void await_line(FILE *stream, const char *start)
{
	char line[256];

	do
		assert_non_null(fgets(line, sizeof(line), stream));
	while (!g_str_has_prefix(line, start));
}

static void http_names_them_in_reads_and_streams(void **state)
{
	struct process *desk = start_desk();
	FILE *plain = web_stream(desk, "item==2*%22us/a%22");
	FILE *asking = web_stream(desk, "item==2*%22fx/r%22&unknown=1");

	assert_contains(web_get(desk, "/items/=%22us/A%22*%22fx/r%22")->body,
	                ",\"unknown\":[\"fx/r\"]}");
	assert_null(strstr(web_get(desk, "/items/=%22us/A%22*%22fx/R%22")->body, "unknown"));
	await_line(plain, ": {\"channel\":\"=2*\\\"us/a\\\"\",\"unknown\":[\"us/a\"]}\n");
	await_line(asking, "event: unknown\n");
	await_line(asking, "data: {\"channel\":\"=2*\\\"fx/r\\\"\",\"unknown\":[\"fx/r\"]}\n");
	fclose(plain);
	fclose(asking);
}

static void the_library_and_the_commands_name_them(void **state)
{
	struct process *desk = start_desk();
	struct process *subscriber = process_start(AT(desk, "subscribe", "=\"us/A\"/\"fx/r\"@1"));
	g_auto(outcome) explained = process_run(AT(desk, "explain", "=\"us/a\"*2"), NULL);

	process_await_error(subscriber, "never heard of \"fx/r\"");
	process_stop(subscriber);
	assert_contains(explained.output, "\nnobody has published \"us/a\"\n");
}

static void a_name_is_reported_once_its_source_is_back(void **state)
{
	struct process *source = start_source("--stale-after", "200ms");
	struct process *repository = start_repository(source, NULL);
	g_autofree char *address = g_strdup(source->listen);
	struct wire *wire = wire_open(repository);

	nodes_kill(source);
	wire_await_answer(wire, "STATUS", "\"ready\":false");
	assert_unknown(wire, "=A+1", NULL);
	wire_ask(wire, "HELLO 3");
	assert_answers(wire, "CLIENT UNKNOWN ON", "OK");
	wire_ask(wire, "SUBSCRIBE =A+1");
	nodes_start(WORDS("nearcast", "source", "--listen", address, "--data", "none"));
	while (!g_str_equal(wire_read(wire), "<unknown =A+1 A>"))
		continue;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(explain_lists_each_unknown_name_once),
		node_test(a_number_does_not_hide_an_unknown_name),
		node_test(a_name_is_known_from_its_publish_until_its_deletion),
		node_test(explain_looks_inside_the_definitions_of_its_source),
		node_test(only_a_client_that_asks_gets_pushes),
		node_test(subscribing_again_adds_no_second_search),
		node_test(http_names_them_in_reads_and_streams),
		node_test(the_library_and_the_commands_name_them),
		node_test(a_name_is_reported_once_its_source_is_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
