#include "cli/arguments.h"

#include "cli/suggest.h"
#include "common/address.h"
#include "common/text.h"
#include "core/value/duration.h"
#include "core/value/rate.h"
#include "core/value/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct arguments {
	const struct command *command;
	GPtrArray *options;  /* every struct command_option of the command */
	GHashTable *given;   /* option -> its texts */
	GPtrArray *operands; /* the words are borrowed, as the texts are; ends with NULL */
};

void arguments_reject(const struct arguments *arguments, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	fputs("nearcast: ", stderr);
	vfprintf(stderr, format, values);
	va_end(values);
	fprintf(stderr, "\nSee \"nearcast %s --help\".\n", arguments->command->name);
	_Exit(EXIT_USAGE);
}

static GPtrArray *texts_new(void)
{
	return g_ptr_array_new_null_terminated(1, NULL, TRUE);
}

static struct arguments *arguments_new(const struct command *command)
{
	struct arguments *arguments = g_new(struct arguments, 1);

	*arguments = (struct arguments){
		.command = command,
		.options = command_options(command),
		.given = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.operands = texts_new(),
	};
	for (guint i = 0; i < arguments->options->len; i++)
		g_hash_table_insert(arguments->given, arguments->options->pdata[i], texts_new());
	return arguments;
}

void arguments_free(struct arguments *arguments)
{
	g_ptr_array_unref(arguments->options);
	g_hash_table_unref(arguments->given);
	g_ptr_array_unref(arguments->operands);
	g_free(arguments);
}

static const struct command_option *option_named(const struct arguments *arguments,
                                                 const char *name)
{
	struct suggestion nearest = {.typed = name};

	for (guint i = 0; i < arguments->options->len; i++) {
		const struct command_option *option = arguments->options->pdata[i];

		if (!strcmp(option->name, name))
			return option;
		suggestion_consider(&nearest, option->name);
	}
	g_autofree char *typed = g_strconcat("--", name, NULL);

	if (nearest.best)
		arguments_reject(arguments, "unknown option %s; did you mean --%s?",
		                 quote(typed).text, nearest.best);
	arguments_reject(arguments, "unknown option %s", quote(typed).text);
}

static GPtrArray *texts_of(const struct arguments *arguments, const struct command_option *option)
{
	return g_hash_table_lookup(arguments->given, option);
}

/* Returns the last word that the option takes. */
static char **take_option(struct arguments *arguments, char **word)
{
	const char *equals = strchrnul(*word, '=');
	g_autofree char *name = g_strndup(*word + 2, (size_t)(equals - *word - 2));
	const struct command_option *option = option_named(arguments, name);
	const char *text = "";

	if (!option->argument && *equals)
		arguments_reject(arguments, "--%s takes no value", name);
	if (option->argument)
		text = *equals ? equals + 1 : *++word;
	if (!text)
		arguments_reject(arguments, "--%s needs a value: %s", name, option->argument);
	g_ptr_array_add(texts_of(arguments, option), (gpointer)text);
	return word;
}

static void take_from_environment(struct arguments *arguments, const struct command_option *option)
{
	g_autofree char *upper = g_strdelimit(g_ascii_strup(option->name, -1), "-", '_');
	g_autofree char *variable = g_strconcat("NEARCAST_", upper, NULL);
	const char *text = getenv(variable);
	GPtrArray *texts = texts_of(arguments, option);

	if (texts->len > 0 || !text || !*text)
		return;
	if (option->argument)
		g_ptr_array_add(texts, (gpointer)text);
	else if (!text_one_of(text_trim(span_of(text)), "0|false|no|off"))
		g_ptr_array_add(texts, "");
}

/* Only two dashes start an option, so that "-3" is a value and "-" is standard input. */
struct arguments *arguments_parse(const struct command *command, char **words)
{
	struct arguments *arguments = arguments_new(command);
	bool options_ended = false;

	for (char **word = words; *word; word++) {
		if (!options_ended && !strcmp(*word, "--"))
			options_ended = true;
		else if (!options_ended && g_str_has_prefix(*word, "--"))
			word = take_option(arguments, word);
		else if (command->operands)
			g_ptr_array_add(arguments->operands, *word);
		else
			arguments_reject(arguments, "unexpected argument %s", quote(*word).text);
	}
	for (guint i = 0; i < arguments->options->len; i++)
		take_from_environment(arguments, arguments->options->pdata[i]);
	return arguments;
}

struct arguments *arguments_with(const struct arguments *arguments, const char *option,
                                 const char *text)
{
	struct arguments *copy = arguments_new(arguments->command);
	const struct command_option *changed = option_named(arguments, option);

	g_ptr_array_extend(copy->operands, arguments->operands, NULL, NULL);
	for (guint i = 0; i < arguments->options->len; i++) {
		const struct command_option *each = arguments->options->pdata[i];

		if (each != changed)
			g_ptr_array_extend(texts_of(copy, each), texts_of(arguments, each), NULL,
			                   NULL);
	}
	g_ptr_array_add(texts_of(copy, changed), (gpointer)text);
	return copy;
}

const char *const *arguments_operands(const struct arguments *arguments, size_t *count)
{
	if (count)
		*count = arguments->operands->len;
	return (const char *const *)arguments->operands->pdata;
}

const char *const *arguments_texts(const struct arguments *arguments, const char *option)
{
	return (const char *const *)texts_of(arguments, option_named(arguments, option))->pdata;
}

bool arguments_given(const struct arguments *arguments, const char *option)
{
	return arguments_texts(arguments, option)[0];
}

const char *arguments_text(const struct arguments *arguments, const char *option)
{
	const struct command_option *known = option_named(arguments, option);
	const GPtrArray *texts = texts_of(arguments, known);

	return texts->len > 0 ? texts->pdata[texts->len - 1] : known->fallback;
}

static const char *required_text(const struct arguments *arguments, const char *option)
{
	const char *text = arguments_text(arguments, option);

	if (!text)
		arguments_reject(arguments, "--%s is required", option);
	return text;
}

int64_t arguments_integer(const struct arguments *arguments, const char *option, int64_t least,
                          int64_t most)
{
	const char *text = required_text(arguments, option);
	gint64 number;

	if (!g_ascii_string_to_signed(text, 10, least, most, &number, NULL))
		arguments_reject(arguments,
		                 "--%s takes a whole number from %" PRId64 " to %" PRId64
		                 ", not %s",
		                 option, least, most, quote(text).text);
	return number;
}

double arguments_number(const struct arguments *arguments, const char *option, double least,
                        double most)
{
	const char *text = required_text(arguments, option);
	struct value value;

	if (!value_parse(&value, text, strlen(text), NULL) || !value_is_number(&value) ||
	    value_to_double(&value) < least || value_to_double(&value) > most)
		arguments_reject(arguments, "--%s takes a number from %g to %g, not %s", option,
		                 least, most, quote(text).text);
	return value_to_double(&value);
}

nanos arguments_duration(const struct arguments *arguments, const char *option)
{
	const char *text = required_text(arguments, option);
	GError *error = NULL;
	nanos duration;

	if (!duration_parse(text, strlen(text), &duration, &error))
		arguments_reject(arguments, "--%s: %s", option, error->message);
	return duration;
}

double arguments_rate(const struct arguments *arguments, const char *option)
{
	const char *text = arguments_text(arguments, option);
	GError *error = NULL;
	double rate = 0;

	if (text && !rate_parse(span_of(text), &rate, &error))
		arguments_reject(arguments, "--%s: %s", option, error->message);
	return rate;
}

int arguments_choice(const struct arguments *arguments, const char *option)
{
	const char *text = required_text(arguments, option);
	const char *listed = option_named(arguments, option)->argument;
	g_auto(GStrv) choices = g_strsplit(listed, "|", -1);

	for (int i = 0; choices[i]; i++)
		if (!g_ascii_strcasecmp(choices[i], text))
			return i;
	arguments_reject(arguments, "--%s takes %s, not %s", option, listed, quote(text).text);
}

char **arguments_list(const struct arguments *arguments, const char *option)
{
	g_autofree char *all = g_strjoinv(",", (char **)arguments_texts(arguments, option));
	char **list = g_strsplit(all, ",", -1);

	for (char **each = list; *each; each++)
		g_strstrip(*each);
	return list;
}

static const char *checked_address(const struct arguments *arguments, const char *option,
                                   const char *text)
{
	struct address address;
	GError *error = NULL;

	if (!address_parse(&address, text, &error))
		arguments_reject(arguments, "--%s: %s", option, error->message);
	return text;
}

const char *arguments_address(const struct arguments *arguments, const char *option)
{
	return checked_address(arguments, option, required_text(arguments, option));
}

char **arguments_addresses(const struct arguments *arguments, const char *option)
{
	char **list = arguments_list(arguments, option);

	for (char **each = list; *each; each++)
		checked_address(arguments, option, *each);
	return list;
}

static void add_words(GStrvBuilder *words, const struct arguments *arguments,
                      const struct command_option *option)
{
	for (const char *const *text = arguments_texts(arguments, option->name); *text; text++) {
		g_autofree char *word =
			g_strconcat("--", option->name, option->argument ? "=" : "", *text, NULL);

		g_strv_builder_add(words, word);
	}
}

char **arguments_words(const struct arguments *arguments, const struct command_option *const *lists)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	for (; *lists; lists++)
		for (const struct command_option *option = *lists; option->name; option++)
			add_words(words, arguments, option);
	return g_strv_builder_end(words);
}

void arguments_reject_both(const struct arguments *arguments, const char *first, const char *second)
{
	if (arguments_given(arguments, first) && arguments_given(arguments, second))
		arguments_reject(arguments, "choose one of --%s and --%s", first, second);
}

void arguments_reject_without(const struct arguments *arguments, const char *option,
                              const char *needed)
{
	if (arguments_given(arguments, option) && !arguments_given(arguments, needed))
		arguments_reject(arguments, "--%s needs --%s", option, needed);
}

void arguments_reject_unused(const struct arguments *arguments,
                             const struct command_option *options, const char *reason)
{
	for (; options->name; options++)
		if (arguments_given(arguments, options->name))
			arguments_reject(arguments, "--%s has no effect %s", options->name, reason);
}
