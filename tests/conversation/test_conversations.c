/* A short, seeded run of what `make fuzz ONLY=conversation` plays. */
#include "tests/conversation/conversation.h"
#include "tests/conversation/sandbox.h"
#include "tests/support/testing.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

enum { SEEDS = 300, SCRIPT_LENGTH = 600 };

static void nodes_survive_any_conversation(void **state)
{
	struct conversation_totals totals = {0};

	for (guint32 seed = 1; seed <= SEEDS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autofree char *name = g_strdup_printf("seed %u", seed);
		uint8_t bytes[SCRIPT_LENGTH];

		g_set_prgname(name); /* which GLib prints when an assertion fails */
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (uint8_t)g_rand_int(random);
		conversation_play((struct script){.bytes = bytes, .left = sizeof(bytes)}, &totals);
	}
	/* The grammar checks little unless it reaches deliveries and the longest channels. */
	for (int i = 0; i < DIALECT_COUNT; i++) {
		assert_in_range(totals.deliveries[i].count, SEEDS / 2, UINT_MAX);
		assert_in_range(totals.deliveries[i].longest_channel,
		                dialects[i]->port == PORT_MQTT ? NAME_MAX_LENGTH : 60000, SIZE_MAX);
	}
	assert_in_range(totals.faults, SEEDS, UINT_MAX);
}

static int connect_to(const struct sockaddr_in *address)
{
	int caller = socket(AF_INET, SOCK_STREAM, 0);
	int outcome =
		connect(caller, (const struct sockaddr *)address, sizeof(*address)) ? errno : 0;

	close(caller);
	return outcome;
}

static void nodes_reach_only_the_ports_of_the_sandbox(void **state)
{
	struct sockaddr_in address;
	struct addrinfo *found;
	int listener = sandbox_listen();
	int still_listening = dup(listener);

	getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof(address)});
	assert_int_equal(connect_to(&address), 0);
	sandbox_stop_listening(listener);
	assert_int_equal(connect_to(&address), ECONNREFUSED);
	assert_int_equal(getaddrinfo("localhost", "1", &(struct addrinfo){0}, &found), EAI_NONAME);
	close(still_listening);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nodes_reach_only_the_ports_of_the_sandbox),
		cmocka_unit_test(nodes_survive_any_conversation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
