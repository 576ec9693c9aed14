#include "net/resp/commands.h"

#include "net/io/limits.h"
#include "net/resp/publishing.h"
#include "net/resp/transaction.h"

enum { ANY = MAX_COMMAND_WORDS };

/* A command needs one enum role, or any role at all, or is open even to clients with no token. */
enum { ANY_ROLE = ROLE_COUNT, STRANGERS };

/* What becomes of a command after MULTI. One that touches items runs, and queues its own parts. */
enum in_multi { MULTI_BARS, MULTI_RUNS, MULTI_QUEUES };

struct command {
	struct span name;
	resp_command *run;
	int who;
	unsigned least_arguments;
	unsigned most_arguments;
	const char *synopsis;
	enum in_multi in_multi;
	bool suits_listener; /* it may follow a subscription in RESP2 */
	/* It only writes or changes nothing, so it need not wait for earlier replies. */
	bool runs_ahead;
};

#define NAME(text)                     \
	{                              \
		text, sizeof(text) - 1 \
	}

/* The most frequent come first. */
static const struct command commands[] = {
	{NAME("PUBLISH"), resp_publish, ROLE_PUBLISH, 2, 4, "item value [AT seconds]",
         .in_multi = MULTI_RUNS, .runs_ahead = true},
	{NAME("GET"), resp_get, ROLE_SUBSCRIBE, 1, 1, "item@tolerance", .in_multi = MULTI_RUNS},
	{NAME("MSET"), resp_mset, ROLE_PUBLISH, 2, ANY, "item value ...", .in_multi = MULTI_RUNS,
         .runs_ahead = true},
	{NAME("MSETAT"), resp_msetat, ROLE_PUBLISH, 3, ANY, "seconds item value ...",
         .in_multi = MULTI_RUNS, .runs_ahead = true},
	{NAME("MULTI"), resp_multi, ANY_ROLE, 0, 0, "", .in_multi = MULTI_BARS, .runs_ahead = true},
	{NAME("EXEC"), resp_exec, ANY_ROLE, 0, 0, "", .in_multi = MULTI_RUNS, .runs_ahead = true},
	{NAME("MGET"), resp_mget, ROLE_SUBSCRIBE, 1, ANY, "item@tolerance ...",
         .in_multi = MULTI_RUNS},
	{NAME("DEL"), resp_del, ROLE_PUBLISH, 1, ANY, "item ...", .in_multi = MULTI_RUNS,
         .runs_ahead = true},
	{NAME("SUBSCRIBE"), resp_subscribe, ROLE_SUBSCRIBE, 1, ANY, "item@tolerance ...",
         .in_multi = MULTI_BARS, .suits_listener = true},
	{NAME("PSUBSCRIBE"), resp_psubscribe, ROLE_SUBSCRIBE, 1, ANY, "pattern@tolerance ...",
         .in_multi = MULTI_BARS, .suits_listener = true},
	{NAME("UNSUBSCRIBE"), resp_unsubscribe, ANY_ROLE, 0, ANY, "[channel ...]",
         .in_multi = MULTI_BARS, .suits_listener = true},
	{NAME("PUNSUBSCRIBE"), resp_punsubscribe, ANY_ROLE, 0, ANY, "[channel ...]",
         .in_multi = MULTI_BARS, .suits_listener = true},
	{NAME("PING"), resp_ping, ANY_ROLE, 0, 1, "[text]", .in_multi = MULTI_QUEUES,
         .suits_listener = true, .runs_ahead = true},
	{NAME("SETNX"), resp_setnx, ROLE_PUBLISH, 2, 2, "item value", .in_multi = MULTI_RUNS,
         .runs_ahead = true},
	{NAME("DISCARD"), resp_discard, ANY_ROLE, 0, 0, "", .in_multi = MULTI_RUNS},
	{NAME("RESTORE"), resp_restore, ROLE_PUBLISH, 1, ANY,
         "item value time published first own history ...", .in_multi = MULTI_BARS,
         .runs_ahead = true},
	{NAME("STATUS"), resp_status, ANY_ROLE, 0, 1, "[item]", .in_multi = MULTI_QUEUES},
	{NAME("PEERS"), resp_peers, ANY_ROLE, 0, 0, "", .in_multi = MULTI_BARS},
	{NAME("OWNERS"), resp_owners, ROLE_PUBLISH, 0, 0, "", .in_multi = MULTI_BARS},
	{NAME("EXPLAIN"), resp_explain, ROLE_SUBSCRIBE, 1, 1, "item@tolerance",
         .in_multi = MULTI_BARS},
	{NAME("RETIRE"), resp_retire, ROLE_JOIN, 1, 1, "source", .in_multi = MULTI_BARS},
	{NAME("HELLO"), resp_hello, STRANGERS, 0, 6, "[2|3 [AUTH user token] [SETNAME name]]",
         .in_multi = MULTI_BARS},
	{NAME("AUTH"), resp_auth, STRANGERS, 1, 2, "[user] token", .in_multi = MULTI_BARS},
	{NAME("INFO"), resp_info, ANY_ROLE, 0, ANY, "[section ...]", .in_multi = MULTI_QUEUES},
	{NAME("CLIENT"), resp_client, ANY_ROLE, 1, ANY, "subcommand ...", .in_multi = MULTI_BARS},
	{NAME("SELECT"), resp_select, ANY_ROLE, 1, 1, "database", .in_multi = MULTI_QUEUES},
	{NAME("COMMAND"), resp_describe_commands, ANY_ROLE, 0, ANY, "[subcommand ...]",
         .in_multi = MULTI_BARS},
	{NAME("ECHO"), resp_echo, ANY_ROLE, 1, 1, "text", .in_multi = MULTI_QUEUES},
	{NAME("RESET"), resp_reset, STRANGERS, 0, 0, "", .in_multi = MULTI_RUNS,
         .suits_listener = true},
	{NAME("QUIT"), resp_quit, STRANGERS, 0, ANY, "", .in_multi = MULTI_RUNS,
         .suits_listener = true},
	{NAME("LINK"), resp_link, STRANGERS, 1, ANY, "version name", .in_multi = MULTI_BARS},
	{NAME("POST"), resp_refuse_http, STRANGERS, 0, ANY, "", .in_multi = MULTI_RUNS,
         .suits_listener = true},
	{NAME("HOST:"), resp_refuse_http, STRANGERS, 0, ANY, "", .in_multi = MULTI_RUNS,
         .suits_listener = true},
};

static const struct command *command_named(struct span word)
{
	/* Most of a source's input is this very word, and a constant compares in a few steps. */
	if (span_equals(word, span_of("PUBLISH")))
		return &commands[0];
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (resp_word_matches(word, commands[i].name))
			return &commands[i];
	return NULL;
}

static bool is_allowed(const struct resp_client *client, const struct command *command)
{
	if (command->who == STRANGERS)
		return true;
	return client->rights & (command->who == ANY_ROLE ? ALL_RIGHTS : RIGHT(command->who));
}

static void refuse(struct resp_client *client, const struct command *command)
{
	GError *error = NULL;

	if (command->who == ANY_ROLE)
		error_set(&error, "this node needs a token; send it with AUTH or HELLO");
	else
		connection_check_role(client->connection, (enum role)command->who, &error);
	resp_reply_error(client, client->rights ? "NOPERM" : "NOAUTH", error);
}

/* Replies only if it fails. */
static bool admit(struct resp_client *client, const struct command *command, size_t count)
{
	struct connection *connection = client->connection;

	if (!is_allowed(client, command))
		refuse(client, command);
	else if (count < command->least_arguments || count > command->most_arguments)
		resp_write_error(connection, "ERR wrong number of arguments; write %s %s",
		                 command->name.bytes, command->synopsis);
	else if (!command->suits_listener && resp_client_only_listens(client))
		resp_write_error(connection,
		                 "ERR %s cannot follow a subscription in RESP2; use another "
		                 "connection, or HELLO 3",
		                 command->name.bytes);
	else
		return true;
	return false;
}

static inline void execute(struct resp_client *client, const struct command *command,
                           const struct resp_request *request)
{
	size_t count = request->count - 1;

	if (!command) {
		resp_write_error(client->connection,
		                 "ERR unknown command %s; nearcast has PUBLISH, MSET, DEL, GET, "
		                 "SUBSCRIBE, PSUBSCRIBE and STATUS",
		                 quote_span(request->words[0]).text);
		transaction_spoil(client);
	} else if (!admit(client, command, count)) {
		transaction_spoil(client);
	} else if (command->in_multi == MULTI_RUNS || !client->is_in_multi) {
		command->run(client, request->words + 1, count);
	} else if (command->in_multi == MULTI_QUEUES) {
		transaction_queue(client, command->run, request->words + 1, count);
	} else {
		resp_write_error(client->connection, "ERR %s cannot come between MULTI and EXEC",
		                 command->name.bytes);
		transaction_spoil(client);
	}
}

/* Earlier commands are still owed their replies, which must come first. */
static void execute_behind(struct resp_client *client, const struct command *command,
                           const struct resp_request *request)
{
	size_t backlog = connection_backlog(client->connection);

	if (!command || !command->runs_ahead || !session_has_room(client->session)) {
		resp_put_off(client);
		return;
	}
	client->has_submitted = false;
	execute(client, command, request);
	if (!client->has_submitted)
		resp_postpone_output(client, backlog);
}

void resp_execute(struct resp_client *client, const struct resp_request *request)
{
	const struct command *command = command_named(request->words[0]);

	if (G_UNLIKELY(resp_owes_replies(client)))
		execute_behind(client, command, request);
	else
		execute(client, command, request);
}
