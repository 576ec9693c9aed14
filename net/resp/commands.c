#include "net/resp/commands.h"

#include "net/io/limits.h"

enum { ANY = MAX_COMMAND_WORDS };

/* A command needs one enum role, or any role at all, or is open even to clients with no token. */
enum { ANY_ROLE = ROLE_COUNT, STRANGERS };

struct command {
	struct span name;
	resp_command *run;
	int who;
	unsigned least_arguments;
	unsigned most_arguments;
	const char *synopsis;
	bool suits_listener;
};

#define NAME(text)                     \
	{                              \
		text, sizeof(text) - 1 \
	}

/* The most frequent come first. */
static const struct command commands[] = {
	{NAME("PUBLISH"), resp_publish, ROLE_PUBLISH, 2, 2, "item value", false},
	{NAME("GET"), resp_get, ROLE_SUBSCRIBE, 1, 1, "item@tolerance", false},
	{NAME("SUBSCRIBE"), resp_subscribe, ROLE_SUBSCRIBE, 1, ANY, "item@tolerance ...", true},
	{NAME("PSUBSCRIBE"), resp_psubscribe, ROLE_SUBSCRIBE, 1, ANY, "pattern@tolerance ...",
         true},
	{NAME("UNSUBSCRIBE"), resp_unsubscribe, ANY_ROLE, 0, ANY, "[channel ...]", true},
	{NAME("PUNSUBSCRIBE"), resp_punsubscribe, ANY_ROLE, 0, ANY, "[channel ...]", true},
	{NAME("PING"), resp_ping, ANY_ROLE, 0, 1, "[text]", true},
	{NAME("SETNX"), resp_setnx, ROLE_PUBLISH, 2, 2, "item value", false},
	{NAME("STATUS"), resp_status, ANY_ROLE, 0, 1, "[item]", false},
	{NAME("HELLO"), resp_hello, STRANGERS, 0, 6, "[2|3 [AUTH user token] [SETNAME name]]",
         false},
	{NAME("AUTH"), resp_auth, STRANGERS, 1, 2, "[user] token", false},
	{NAME("INFO"), resp_info, ANY_ROLE, 0, ANY, "[section ...]", false},
	{NAME("CLIENT"), resp_client, ANY_ROLE, 1, ANY, "subcommand ...", false},
	{NAME("SELECT"), resp_select, ANY_ROLE, 1, 1, "database", false},
	{NAME("COMMAND"), resp_describe_commands, ANY_ROLE, 0, ANY, "[subcommand ...]", false},
	{NAME("ECHO"), resp_echo, ANY_ROLE, 1, 1, "text", false},
	{NAME("RESET"), resp_reset, STRANGERS, 0, 0, "", true},
	{NAME("QUIT"), resp_quit, STRANGERS, 0, ANY, "", true},
	{NAME("LINK"), resp_link, STRANGERS, 1, ANY, "version name", false},
	{NAME("POST"), resp_refuse_http, STRANGERS, 0, ANY, "", true},
	{NAME("HOST:"), resp_refuse_http, STRANGERS, 0, ANY, "", true},
};

static const struct command *command_named(struct span word)
{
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
		access_check(&client->server->access, client->rights, (enum role)command->who,
		             &error);
	resp_reply_error(client, client->rights ? "NOPERM" : "NOAUTH", error);
}

void resp_execute(struct resp_client *client, const struct resp_request *request)
{
	const struct command *command = command_named(request->words[0]);
	struct connection *connection = client->connection;
	size_t count = request->count - 1;

	if (!command)
		resp_write_error(connection,
		                 "ERR unknown command %s; nearcast has PUBLISH, GET, SUBSCRIBE, "
		                 "PSUBSCRIBE and STATUS",
		                 quote_span(request->words[0]).text);
	else if (!is_allowed(client, command))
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
		command->run(client, request->words + 1, count);
}
