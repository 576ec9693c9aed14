/* `nearcast status` gathers the nodes' status, and prints it. */
#include "lab/status.h"
#include "cli/client_options.h"
#include "cli/health_view.h"
#include "cli/overlay_view.h"
#include "cli/terminal.h"
#include "ingest/connect.h"
#include "lab/report/results.h"

enum { MOST_QUESTIONS_AT_ONCE = 128 };

static const struct command_option options[] = {
	{"item", "NAME", NULL, .help = "show the tree of one item"},
	{"json", NULL, NULL, .help = "print JSON"},
	{"dot", NULL, NULL, .help = "print Graphviz DOT"},
	{0},
};

/* Fetches a node's status. A NULL `server` means the node that the user named. */
static json_object *ask(const struct arguments *arguments, const char *server, GError **error)
{
	struct nearcast_options own = {.servers = server};
	g_autoptr(nearcast) client = client_options_connect(arguments, own, error);
	g_autoptr(json_object) status = NULL;
	const char *json;

	if (!client)
		return NULL;
	if (nearcast_status(client, arguments_text(arguments, "item"), &json) != NEARCAST_OK)
		error_set(error, "%s", nearcast_error(client));
	else if (json_read(span_of(json), &status, error) && overlay_view_check(status, error))
		return g_steal_pointer(&status);
	return NULL;
}

/* A request for one node's status, and its outcome. */
struct question {
	const char *name;
	const char *address;
	json_object *answer;
	GError *error;
};

static void question_clear(void *pointer)
{
	struct question *question = pointer;

	json_object_put(question->answer);
	g_clear_error(&question->error);
}

static GArray *questions_new(void)
{
	GArray *questions = g_array_new(FALSE, FALSE, sizeof(struct question));

	g_array_set_clear_func(questions, question_clear);
	return questions;
}

static struct question *question_at(const GArray *questions, guint index)
{
	return &g_array_index(questions, struct question, index);
}

static bool is_from(json_object *status, const char *name)
{
	return !strcmp(row_text(json_element(status, "nodes", 0), "name"), name);
}

/* The answer's name is checked, as the address of a node behind NAT may lead to another node. */
static void ask_one(void *pointer, void *arguments)
{
	struct question *question = pointer;

	question->answer = ask(arguments, question->address, &question->error);
	if (!question->answer || is_from(question->answer, question->name))
		return;
	g_clear_pointer(&question->answer, json_object_put);
	error_set(&question->error, "another node answers at %s", question->address);
}

/* The nodes are asked in parallel, as each that cannot be reached takes the whole timeout. */
static void ask_all(const struct arguments *arguments, GArray *questions)
{
	GThreadPool *pool =
		g_thread_pool_new(ask_one, (void *)arguments, MOST_QUESTIONS_AT_ONCE, FALSE, NULL);

	for (guint i = 0; i < questions->len; i++)
		g_thread_pool_push(pool, question_at(questions, i), NULL);
	g_thread_pool_free(pool, FALSE, TRUE);
}

/*
 * Asks the other sources that are up. With --item, it asks only the item's owner if `asks_owner`,
 * and otherwise all the rest. Without --item, every source counts as an owner.
 */
static GArray *ask_sources(const struct arguments *arguments, json_object *local, bool asks_owner)
{
	GArray *questions = questions_new();
	const char *owner = row_text(local, "owner");

	for (size_t i = 0; i < json_count(local, "sources"); i++) {
		json_object *source = json_element(local, "sources", i);
		struct question question = {row_text(source, "name"),
		                            .address = row_text(source, "address")};
		bool is_owner = !*owner || !strcmp(owner, question.name);

		if (row_number(source, "away") == 0 && !is_from(local, question.name) &&
		    is_owner == asks_owner)
			g_array_append_val(questions, question);
	}
	ask_all(arguments, questions);
	return questions;
}

/* Merges the answers into *whole, which may start as NULL. Returns whether all have answered. */
static bool take_answers(const GArray *questions, json_object **whole)
{
	bool have_all_answered = true;

	for (guint i = 0; i < questions->len; i++) {
		const struct question *question = question_at(questions, i);

		if (question->error) {
			terminal_note("cannot ask the source %s, so its links are shown as others "
			              "know them: %s",
			              quote(question->name).text, question->error->message);
			have_all_answered = false;
		} else if (*whole) {
			status_merge(*whole, question->answer);
			status_merge_events(*whole, question->answer);
		} else {
			*whole = json_object_get(question->answer);
		}
	}
	return have_all_answered;
}

/* Each node knows its own links, so the repositories can speak for a source behind NAT. */
static void add_links_of_repositories(const struct arguments *arguments, json_object *whole)
{
	g_autoptr(GArray) questions = questions_new();

	for (size_t i = 0; i < json_count(whole, "nodes"); i++) {
		json_object *node = json_element(whole, "nodes", i);
		struct question question = {row_text(node, "name"),
		                            .address = row_text(node, "listen")};

		if (!status_is_source(node))
			g_array_append_val(questions, question);
	}
	ask_all(arguments, questions);
	for (guint i = 0; i < questions->len; i++)
		if (question_at(questions, i)->answer)
			status_merge(whole, question_at(questions, i)->answer);
}

/* The answer of one source with those of the rest merged in, or NULL if no source answered. */
static json_object *gather(const struct arguments *arguments, json_object *local)
{
	g_autoptr(GArray) questions = ask_sources(arguments, local, true);
	json_object *whole = status_is_source(local) ? json_object_get(local) : NULL;
	bool lacks_links = !take_answers(questions, &whole);

	if (lacks_links && !whole) {
		g_autoptr(GArray) others = ask_sources(arguments, local, false);

		take_answers(others, &whole);
	}
	if (whole && whole != local) {
		status_merge(whole, local);
		status_merge_events(whole, local);
	}
	if (whole && lacks_links)
		add_links_of_repositories(arguments, whole);
	return whole;
}

static void write_for_people(json_object *status, GString *text)
{
	overlay_view_write_tree(status, text);
	health_view_write(status, text);
}

static void print(const struct arguments *arguments, json_object *status)
{
	g_autoptr(GString) text = g_string_new("");

	if (arguments_given(arguments, "json"))
		g_string_printf(
			text, "%s\n",
			json_object_to_json_string_ext(status, JSON_C_TO_STRING_NOSLASHESCAPE));
	else if (arguments_given(arguments, "dot"))
		overlay_view_write_dot(status, text);
	else
		write_for_people(status, text);
	fputs(text->str, stdout);
}

static int run(const struct arguments *arguments)
{
	GError *error = NULL;

	arguments_reject_both(arguments, "json", "dot");
	g_autoptr(json_object) local = ask(arguments, NULL, &error);

	if (!local)
		return terminal_fail(error);
	g_autoptr(json_object) whole = gather(arguments, local);

	print(arguments, whole ? whole : local);
	if (whole)
		return EXIT_SUCCESS;
	error_set(&error, "only this repository is shown, for want of its source");
	return terminal_fail(error);
}

const struct command status_command = {
	.name = "status",
	.summary = "show the overlay as a tree, with its health and latest events",
	.details = "It asks the node for the sources, and then asks those, as they know all the "
		   "links.",
	.example = "nearcast status --item AAPL",
	.options = (const struct command_option *const[]){options, client_options, NULL},
	.run = run,
};
