#include "tests/client/fixture.h"

#include "ingest/connect.h"

#include <arpa/inet.h>

struct process *fixture_restart_source(struct process *source)
{
	g_autofree char *address = g_strdup(source->listen);

	process_kill(source);
	return fixture_source("--listen", address);
}

void fixture_publish(const struct process *source, const char *lines)
{
	g_auto(outcome) published = process_run(AT(source, "publish"), lines);

	assert_string_equal(published.errors, "");
	assert_int_equal(published.status, 0);
}

void fixture_check_patience(gint64 start)
{
	if (g_get_monotonic_time() - start > 60 * G_USEC_PER_SEC)
		fail_msg("timed out");
}

void fixture_await_value(const struct process *node, const char *item, const char *value)
{
	g_autoptr(nearcast) client =
		nearcast_new(&(struct nearcast_options){.servers = node->listen});
	struct nearcast_update update;

	fixture_until(nearcast_get(client, item, &update) == NEARCAST_OK &&
	              !strcmp(update.value, value)) g_usleep(2000);
}

int fixture_listen(char address[32])
{
	struct sockaddr_in bound = {.sin_family = AF_INET,
	                            .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	assert_int_equal(bind(listener, (struct sockaddr *)&bound, sizeof(bound)), 0);
	assert_int_equal(listen(listener, 128), 0);
	getsockname(listener, (struct sockaddr *)&bound, &(socklen_t){sizeof(bound)});
	g_snprintf(address, 32, "127.0.0.1:%d", ntohs(bound.sin_port));
	return listener;
}
