#include "bench/nodes/peer.h"

#include "common/process.h"

#define REDIS_SCRIPT "exec \"$0\" --bind 127.0.0.1 --port $1 --dir \"$2\" --maxclients 11000 >&2"

/*
 * Mosquitto is told not to drop root: a change of user clears the signal that kills it when the
 * benchmark ends.
 */
static const struct peer_kind kinds[] = {
	{"redis-server", "Redis", &resp_protocol, "--version", REDIS_SCRIPT},
	{"valkey-server", "Valkey", &resp_protocol, "--version", REDIS_SCRIPT},
	{"nats-server", "NATS", &nats_protocol, "--version", "exec \"$0\" -a 127.0.0.1 -p $1"},
	{"mosquitto", "Mosquitto", &mqtt_protocol, "--help",
         "printf '%s\\n' \"listener $1 127.0.0.1\" 'allow_anonymous true' 'user root' "
         ">\"$2/mosquitto.conf\" && exec \"$0\" -c \"$2/mosquitto.conf\""},
};

static void peer_free(void *data)
{
	struct peer *peer = data;

	g_free(peer->program);
	g_free(peer->label);
	g_free(peer);
}

/* The first number that the program prints when asked for its version. The caller frees it. */
static char *read_version(const struct peer_kind *kind, const char *program, GError **error)
{
	const char *const words[] = {program, kind->version_option, NULL};
	struct process *process = process_spawn(kind->name, words, NULL, error);
	char *version = NULL;

	if (process && process_read_to_end(process, error)) {
		const char *digits =
			process->unread->str + strcspn(process->unread->str, "0123456789");

		version = g_strndup(digits, strspn(digits, "0123456789."));
	}
	g_clear_pointer(&process, process_free);
	return version;
}

static bool add_peer(GPtrArray *peers, const struct peer_kind *kind, const char *program,
                     GError **error)
{
	g_autofree char *version = read_version(kind, program, error);

	if (!version)
		return false;
	struct peer peer = {kind, g_strdup(program), g_strdup_printf("%s %s", kind->name, version)};

	g_ptr_array_add(peers, g_memdup2(&peer, sizeof(peer)));
	return true;
}

static bool add_extra_peer(GPtrArray *peers, const char *program, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_suffix(program, kinds[i].program))
			return add_peer(peers, &kinds[i], program, error);
	return error_set(error, "%s is not redis-server, valkey-server, nats-server or mosquitto",
	                 quote(program).text);
}

GPtrArray *peers_find(const char *const *extra, GError **error)
{
	g_autoptr(GPtrArray) peers = g_ptr_array_new_with_free_func(peer_free);

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autofree char *program = g_find_program_in_path(kinds[i].program);

		if (program && !add_peer(peers, &kinds[i], program, error))
			return NULL;
	}
	for (; extra && *extra; extra++)
		if (!add_extra_peer(peers, *extra, error))
			return NULL;
	return g_steal_pointer(&peers);
}
