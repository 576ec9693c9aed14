/* `nearcast explain` shows where the parts of an expression run. */
#include "cli/client_options.h"
#include "cli/terminal.h"
#include "formats/json/json.h"
#include "ingest/connect.h"

/* A plan is never deeper than this, unless it changes while it is being read. */
enum { MOST_DELEGATES_IN_A_ROW = 16 };

static const struct command_option options[] = {
	{"json", NULL, NULL, .help = "print JSON"},
	{0},
};

/* The text under the key, or NULL if that is missing or not safe to print. */
static const char *text_at(json_object *step, const char *key)
{
	const char *text = json_object_get_string(json_object_object_get(step, key));

	return text && name_check(span_of(text), NULL) ? text : NULL;
}

static bool has(json_object *step, const char *key)
{
	return json_object_object_get_ex(step, key, NULL);
}

static bool is_complete(json_object *step)
{
	for (size_t i = 0; i < json_count(step, "parts"); i++)
		if (!is_complete(json_element(step, "parts", i)))
			return false;
	return text_at(step, "item") && text_at(step, "how") && text_at(step, "tolerance");
}

/* Fetches a node's explanation. A NULL `server` means the node that the user named. */
static json_object *ask(const struct arguments *arguments, const char *server, const char *text,
                        GError **error)
{
	struct nearcast_options own = {.servers = server, .only_listed = true};
	g_autoptr(nearcast) client = client_options_connect(arguments, own, error);
	g_autoptr(json_object) step = NULL;
	struct nearcast_update update;
	const char *json;

	if (!client)
		return NULL;
	/*
	 * A read makes the node start the expression, whose parts' tolerances depend on their
	 * values.
	 */
	if (!server)
		nearcast_get(client, text, &update);
	if (nearcast_explain(client, text, &json) != NEARCAST_OK)
		error_set(error, "%s", nearcast_error(client));
	else if (json_read(span_of(json), &step, error) && is_complete(step))
		return g_steal_pointer(&step);
	else if (!*error)
		error_set(error, "the node's explanation cannot be understood");
	return NULL;
}

static void copy_member(json_object *to, json_object *from, const char *key)
{
	if (has(from, key))
		json_object_object_add(to, key, json_object_get(json_object_object_get(from, key)));
}

/* Fills in the parts that other nodes combine, by asking those nodes. */
static void ask_delegates(const struct arguments *arguments, json_object *step, int depth)
{
	const char *address = text_at(step, "address");

	if (address && depth++ < MOST_DELEGATES_IN_A_ROW) {
		g_autofree char *text =
			g_strconcat(text_at(step, "item"), "@", text_at(step, "tolerance"), NULL);
		g_autoptr(GError) error = NULL;
		g_autoptr(json_object) there = ask(arguments, address, text, &error);

		if (there) {
			copy_member(step, there, "node");
			copy_member(step, there, "parts");
		} else {
			terminal_note("the parts at %s are not shown: %s", address, error->message);
		}
	}
	for (size_t i = 0; i < json_count(step, "parts"); i++)
		ask_delegates(arguments, json_element(step, "parts", i), depth);
}

static void print_place(json_object *step)
{
	const char *how = text_at(step, "how");
	const char *node = text_at(step, has(step, "node") ? "node" : "address");

	printf("%s at %s%s", g_str_equal(how, "delegated") ? "combined" : how,
	       node ? node : "a node that is not known yet",
	       node && has(step, "away") ? " (away)" : "");
}

static void print_tolerance(json_object *step)
{
	const char *tolerance = text_at(step, "tolerance");

	if (has(step, "every_sample"))
		printf(", with every sample\n");
	else if (g_str_equal(tolerance, "0"))
		printf(", with every change\n");
	else
		printf(", to within %s%s\n", tolerance,
		       has(step, "exact_for_now") ? " (exact until it has moved more)" : "");
}

static void print_step(json_object *step, const char *first_indent, const char *indent)
{
	printf("%s%s\n%s", first_indent, text_at(step, "item"), indent);
	print_place(step);
	print_tolerance(step);
	for (size_t i = 0; i < json_count(step, "parts"); i++) {
		bool is_last = i + 1 == json_count(step, "parts");
		g_autofree char *branch = g_strconcat(indent, is_last ? "└─ " : "├─ ", NULL);
		g_autofree char *below = g_strconcat(indent, is_last ? "   " : "│  ", NULL);

		print_step(json_element(step, "parts", i), branch, below);
	}
}

static void print_unknown_names(json_object *step)
{
	for (size_t i = 0; i < json_count(step, "unknown"); i++)
		printf("nobody has published %s\n",
		       quote(json_element_text(step, "unknown", i)).text);
}

static int run(const struct arguments *arguments)
{
	size_t count;
	const char *const *operands = arguments_operands(arguments, &count);
	GError *error = NULL;

	if (count != 1)
		arguments_reject(arguments, "give one expression, in quotes, such as '=A+B@0.1'");
	if (name_looks_like_pattern(span_of(operands[0])))
		arguments_reject(arguments, "%s is a pattern; an expression starts with \"=\"",
		                 quote(operands[0]).text);
	g_autoptr(json_object) step = ask(arguments, NULL, operands[0], &error);

	if (!step)
		return terminal_fail(error);
	ask_delegates(arguments, step, 0);
	if (arguments_given(arguments, "json")) {
		puts(json_object_to_json_string_ext(step, JSON_C_TO_STRING_NOSLASHESCAPE));
	} else {
		print_step(step, "", "");
		print_unknown_names(step);
	}
	return EXIT_SUCCESS;
}

const struct command explain_command = {
	.name = "explain",
	.summary = "show where each part of an expression runs, and at what tolerance",
	.operands = "EXPRESSION[@TOLERANCE]",
	.details = "It reads the expression once, and shows how the node computes it now. While "
		   "someone subscribes to an expression, its parts may move to other nodes, and "
		   "those nodes are asked too.",
	.example = "nearcast explain '=100*\"us/AAPL\"/\"fx/EURUSD\"@10'",
	.options = (const struct command_option *const[]){options, client_options, NULL},
	.run = run,
};
