/* RESP2 and RESP3. The reader is the test's own, so that it shares no mistake with the writer. */
#include "tests/conversation/dialect.h"

#include <stdlib.h>

enum { MOST_ARGUMENTS = 8, MOST_PARTS = 4, MOST_REPEATS = 12 };

/* The first few lead to deliveries, so they are chosen more often. */
enum { FAVOURITES = 4 };

static void at_word(struct script *script, GString *out)
{
	g_string_append(out, "AT");
}

/* Nanoseconds or seconds since 1970, or a publisher's identity. */
static void whole_number(struct script *script, GString *out)
{
	g_string_append(out, script_word(script, "0", "1", "1000", "1700000000000000000",
	                                 "9223372036854775807", "9223372036854775808", "-1"));
}

static const struct command {
	const char *words;
	grammar_rule *arguments[MOST_ARGUMENTS];
	bool repeats; /* its first argument */
} commands[] = {
	{"SUBSCRIBE", {grammar_channel}, false},
	{"SUBSCRIBE", {grammar_channel}, false},
	{"PSUBSCRIBE", {grammar_pattern}, false},
	{"PUBLISH", {grammar_item, grammar_value}, false},
	{"SUBSCRIBE", {grammar_channel}, true},
	{"PSUBSCRIBE", {grammar_pattern}, true},
	{"SETNX", {grammar_item, grammar_value}, false},
	{"PUBLISH", {grammar_item, grammar_value, at_word, grammar_value}, false},
	{"MSET", {grammar_item, grammar_value, grammar_item, grammar_value}, false},
	{"MSETAT", {whole_number, grammar_item, grammar_value}, false},
	{"DEL", {grammar_item}, true},
	{"MULTI", {0}, false},
	{"EXEC", {0}, false},
	{"EXEC", {0}, false},
	{"DISCARD", {0}, false},
	{"CLIENT HOLD ON", {0}, false},
	{"CLIENT HOLD OFF", {0}, false},
	{"CLIENT HOLD STREAMED", {0}, false},
	{"CLIENT PUBLISHER", {whole_number, whole_number}, false},
	{"CLIENT PUBLISHER 1 0 PINGS", {0}, false},
	{"RESTORE",
         {grammar_item, grammar_value, whole_number, whole_number, whole_number, whole_number,
          whole_number},
         false},
	{"MGET", {grammar_channel}, true},
	{"GET", {grammar_channel}, false},
	{"UNSUBSCRIBE", {grammar_channel}, true},
	{"PUNSUBSCRIBE", {grammar_pattern}, true},
	{"CLIENT FAILOVER", {0}, false},
	{"CLIENT STAMPS ON", {0}, false},
	{"CLIENT STAMPS OFF", {0}, false},
	{"CLIENT PACE", {grammar_pace}, false},
	{"CLIENT SETNAME", {grammar_text}, false},
	{"CLIENT GETNAME", {0}, false},
	{"AUTH", {grammar_token}, false},
	{"HELLO 3 AUTH default", {grammar_token}, false},
	{"HELLO 2 SETNAME", {grammar_text}, false},
	{"STATUS", {grammar_item}, true},
	{"PEERS", {0}, false},
	{"OWNERS", {0}, false},
	{"RETIRE", {grammar_channel}, false},
	{"EXPLAIN", {grammar_channel}, false},
	{"PING", {grammar_text}, true},
	{"ECHO", {grammar_text}, false},
	{"COMMAND", {grammar_junk}, true},
	{"INFO", {0}, false},
	{"RESET", {0}, false},
	{"QUIT", {0}, false},
};

static void append_word(GString *out, struct span word, bool is_inline)
{
	if (!is_inline)
		g_string_append_printf(out, "$%zu\r\n", word.length);
	g_string_append(out, is_inline ? "'" : "");
	g_string_append_len(out, word.bytes, (gssize)word.length);
	g_string_append(out, is_inline ? "' " : "\r\n");
}

static void request(struct script *script, GString *out)
{
	size_t choices = script_one_in(script, 2) ? G_N_ELEMENTS(commands) : FAVOURITES;
	const struct command *command = &commands[script_choose(script, choices)];
	g_auto(GStrv) words = g_strsplit(command->words, " ", -1);
	g_autoptr(GString) argument = g_string_new(NULL);
	bool is_inline = script_one_in(script, 8);
	unsigned count = 0;

	if (script->has_only_customers && script_one_in(script, 3)) {
		grammar_token(script, g_string_append(out, "AUTH "));
		g_string_append(out, "\r\n");
	}
	while (command->arguments[count])
		count++;
	if (command->repeats)
		count = script_choose(script, MOST_REPEATS);
	if (!is_inline)
		g_string_append_printf(out, "*%u\r\n", g_strv_length(words) + count);
	for (char **word = words; *word; word++)
		append_word(out, span_of(*word), is_inline);
	for (unsigned i = 0; i < count; i++) {
		command->arguments[command->repeats ? 0 : i](script,
		                                             g_string_truncate(argument, 0));
		append_word(out, (struct span){argument->str, argument->len}, is_inline);
	}
	if (is_inline)
		g_string_append(out, "\r\n");
}

/* The first few strings of a reply. */
struct reply {
	unsigned count;
	struct span parts[MOST_PARTS];
};

/* Returns the end of the element, or NULL if more must come first. */
static const char *read_element(struct reply *reply, const char *at, const char *end)
{
	const char *newline = memchr(at, '\n', (size_t)(end - at));

	if (!newline)
		return NULL;
	g_assert(*at && strchr("+-:_$*%>", *at) && newline[-1] == '\r');
	char kind = *at;
	long size = strchr("$*%>", kind) ? strtol(at + 1, NULL, 10) : -1;

	at = newline + 1;
	if (kind != '$' || size < 0) {
		for (long i = 0; at && i < (kind == '%' ? 2 * size : size); i++)
			at = read_element(reply, at, end);
		return at;
	}
	if (end - at < size + 2)
		return NULL;
	g_assert(!memcmp(at + size, "\r\n", 2));
	if (reply->count < MOST_PARTS)
		reply->parts[reply->count++] = (struct span){at, (size_t)size};
	return at + size + 2;
}

static void take_reply(struct deliveries *deliveries, const struct reply *reply)
{
	if (reply->count < 3 ||
	    !span_equals(reply->parts[0], span_of(reply->count == 3 ? "message" : "pmessage")))
		return;
	struct span payload = reply->parts[reply->count - 1];
	const char *stamps = memchr(payload.bytes, ' ', payload.length);

	deliveries_add(deliveries, reply->parts[1],
	               stamps ? span_between(payload.bytes, stamps) : payload);
}

static void read_replies(void *deliveries, GString *input)
{
	const char *at = input->str;

	for (;;) {
		struct reply reply = {0};
		const char *next = read_element(&reply, at, input->str + input->len);

		if (!next)
			break;
		take_reply(deliveries, &reply);
		at = next;
	}
	g_string_erase(input, 0, at - input->str);
}

/* The reader needs no state of its own. */
static void *reader_new(struct deliveries *deliveries)
{
	return deliveries;
}

static void reader_free(void *reader)
{
}

static void hello_3(struct script *script, GString *out)
{
	g_string_append(out, "HELLO 3\r\nCLIENT STAMPS ON\r\n");
}

static void probe(struct script *script, GString *out)
{
	g_string_append(out, "AUTH " GRAMMAR_TOKEN "\r\nSUBSCRIBE " PROBE_ITEM "\r\n");
}

const struct dialect resp2_dialect = {
	.name = "RESP2",
	.port = PORT_RESP,
	.request = request,
	.probe = probe,
	.reader_new = reader_new,
	.reader_free = reader_free,
	.read = read_replies,
};

const struct dialect resp3_dialect = {
	.name = "RESP3",
	.port = PORT_RESP,
	.opening = hello_3,
	.request = request,
	.probe = probe,
	.reader_new = reader_new,
	.reader_free = reader_free,
	.read = read_replies,
};
