/* `nearcast source` makes a source, and serves it. */
#include "cli/definition.h"
#include "cli/experiment_options.h"
#include "cli/node_options.h"
#include "cli/payload_options.h"
#include "cli/security_options.h"
#include "cli/serve.h"
#include "cli/standby.h"
#include "cli/store_options.h"
#include "core/protocol/limits.h"
#include "core/value/duration.h"
#include "federation/federation.h"
#include "query/expression.h"

static const struct command_option own_options[] = {
	{"listen", "ADDR", "127.0.0.1:7400", .help = "serve clients and repositories here"},
	{"name", "NAME", DEFAULT_SOURCE_NAME,
         .help = "what other nodes call this source; only its standbys may share the name"},
	{"owns", "PREFIX", NULL,
         .help = "own the names that start with PREFIX; without it, all that no other source owns",
         .repeats = true},
	{"join", "ADDR[,ADDR...]", NULL,
         .help = "join an overlay of other sources, through any of its nodes", .repeats = true},
	{"expire-after", "[PATTERN=]DURATION", NULL,
         .help = "make an item NaN once nobody has published it for this long; the first "
                 "pattern that matches counts",
         .repeats = true},
	{"forget-after", "[PATTERN=]DURATION", NULL,
         .help = "delete an item once it has been NaN for this long; the first pattern that "
                 "matches counts",
         .repeats = true},
	{"hold", "streamed|explicit", "streamed",
         .help = "which items go NaN when their publisher's connection breaks: those that it "
                 "kept updating, or only those that it asked to hold"},
	{"define", "NAME=EXPRESSION", NULL, .help = "keep a derived item under this name",
         .repeats = true},
	{0},
};

/* Reads [PATTERN=]DURATION. */
static bool read_rule(const char *rule, struct span *pattern, nanos *length, GError **error)
{
	const char *equals = strrchr(rule, '=');
	const char *duration = equals ? equals + 1 : rule;

	*pattern = equals ? span_between(rule, equals) : span_of("*");
	return duration_parse(duration, strlen(duration), length, error) &&
	       (*length > 0 || error_set(error, "the duration must be longer than 0s"));
}

static bool add_expiry(struct source *source, const char *rule, GError **error)
{
	struct span pattern;
	nanos silence;

	return read_rule(rule, &pattern, &silence, error) &&
	       source_expire_after(source, pattern, silence, error);
}

static bool add_forgetting(struct source *source, const char *rule, GError **error)
{
	struct span pattern;
	nanos duration;

	return read_rule(rule, &pattern, &duration, error) &&
	       source_forget_after(source, pattern, duration, error);
}

static bool add_definition(struct source *source, const char *definition, GError **error)
{
	struct span name, expression;

	return definition_split(definition, &name, &expression, error) &&
	       source_define(source, name, expression, error);
}

static void add_each(struct source *source, const struct arguments *arguments, const char *option,
                     bool (*add)(struct source *source, const char *text, GError **error))
{
	GError *error = NULL;

	for (const char *const *text = arguments_texts(arguments, option); *text; text++)
		if (!add(source, *text, &error))
			arguments_reject(arguments, "--%s %s: %s", option, quote(*text).text,
			                 error->message);
}

static const char *const *read_prefixes(const struct arguments *arguments)
{
	const char *const *prefixes = arguments_texts(arguments, "owns");
	GError *error = NULL;

	if (g_strv_length((GStrv)prefixes) > MAX_PREFIXES)
		arguments_reject(arguments, "--owns: a source may own at most %d prefixes",
		                 MAX_PREFIXES);
	for (const char *const *prefix = prefixes; *prefix; prefix++) {
		if (!claim_check_prefix(span_of(*prefix), &error))
			arguments_reject(arguments, "--owns: %s", error->message);
		if (g_str_has_suffix(*prefix, "*"))
			arguments_reject(arguments,
			                 "--owns takes the start of a name, not a pattern; leave "
			                 "the * off %s",
			                 quote(*prefix).text);
		/* A prefix may hold a comma, but one after a slash is surely meant as a list. */
		if (strstr(*prefix, "/,"))
			arguments_reject(arguments,
			                 "--owns takes one prefix; repeat it for each one in %s",
			                 quote(*prefix).text);
	}
	return prefixes;
}

static bool may_own(const struct arguments *arguments, const char *name)
{
	const char *const *prefixes = arguments_texts(arguments, "owns");

	for (const char *const *prefix = prefixes; *prefix; prefix++)
		if (g_str_has_prefix(name, *prefix))
			return true;
	return !*prefixes;
}

/* A defined name must be one that this source owns, or readers would look for it elsewhere. */
static void check_defined_names(const struct source *source, const struct arguments *arguments)
{
	const GPtrArray *names = source_defined_names(source);

	for (guint i = 0; i < names->len; i++)
		if (!may_own(arguments, names->pdata[i]))
			arguments_reject(
				arguments,
				"--define: this source does not own the name %s; start it with %s",
				quote(names->pdata[i]).text,
				quote(*arguments_texts(arguments, "owns")).text);
}

static void check_parts_are_owned(const struct expression *part, const struct arguments *arguments)
{
	if (part->text && part->operation != OPERATION_NUMBER && !may_own(arguments, part->text))
		arguments_reject(
			arguments,
			"--define: a tuple cannot span sources, and this source does not own %s",
			quote(part->text).text);
	for (unsigned i = 0; i < part->operands->len; i++)
		check_parts_are_owned(expression_operand(part, i), arguments);
}

static void check_defined_tuples(const struct arguments *arguments)
{
	for (const char *const *text = arguments_texts(arguments, "define"); *text; text++) {
		struct span name, expression;

		definition_split(*text, &name, &expression, NULL);
		g_autoptr(expression_tree) tree = expression_parse(expression, NULL);

		if (tree->operation == OPERATION_TUPLE)
			check_parts_are_owned(tree, arguments);
	}
}

static bool make_source(struct server *server, const struct node_host *host,
                        const struct arguments *arguments, GError **error)
{
	struct source_options options = source_options_read(arguments);

	server_announce_costs(server, &options.node);
	if (server->seeds[0] && !access_lets_nodes_join(&server->access))
		return error_set(error, "--join lets other nodes draw on this one; give it "
		                        "--join-token-file or --open join");
	options.only_explicit_holds = arguments_choice(arguments, "hold") == 1;
	options.address = server->address;
	options.epoch = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
	server->name = options.name = serve_read_name(arguments, NULL);
	server->node = node_new(&options.node, host);
	server->source = source_new(server->node, &options);
	g_autofree char *member_name = standby_member_name(server, arguments);

	serve_federate(server, member_name);
	federation_claim(server->federation, read_prefixes(arguments));
	add_each(server->source, arguments, "expire-after", add_expiry);
	add_each(server->source, arguments, "forget-after", add_forgetting);
	add_each(server->source, arguments, "define", add_definition);
	check_defined_names(server->source, arguments);
	check_defined_tuples(arguments);
	return true;
}

static int run(const struct arguments *arguments)
{
	standby_check_options(arguments);
	return serve(arguments, make_source);
}

const struct command source_command = {
	.name = "source",
	.summary = "take published values, and lead an overlay",
	.details = "Prints \"ready listen=HOST:PORT\" once it serves, and runs until SIGTERM. "
		   "SIGHUP reloads tokens, keys and certificates.",
	.example = "nearcast source --http 127.0.0.1:8400 --expire-after 'sensors/*=30s'",
	.options = (const struct command_option *const[]){own_options, store_option_list,
                                                          standby_option_list, serve_option_list,
                                                          overlay_option_list, node_option_list,
                                                          security_option_list, payload_option_list,
                                                          experiment_option_list, NULL},
	.run = run,
};
