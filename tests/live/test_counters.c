/* Telling when a live overlay has drained. */
#include "lab/live/counters.h"
#include "tests/support/testing.h"

static void publish_another(void *client, const struct nearcast_update *update)
{
	nearcast_publish(client, "X", update->value[0] == '1' ? "2" : "1");
}

static size_t one_violation(const void *unused)
{
	return 1;
}

static void updates_that_never_stop_are_a_failure_and_not_a_hang(void **state)
{
	struct cluster *cluster =
		cluster_start(g_getenv("TEST_PROGRAM"), (const char *[]){NULL}, NULL);
	struct loop *loop = loop_new();
	g_autoptr(GError) error = NULL;

	assert_non_null(cluster);
	struct nearcast *publisher = loop_connect(loop, cluster_node(cluster, 0));
	struct nearcast *reader = loop_connect(loop, cluster_node(cluster, 0));

	nearcast_subscribe(reader, "X", publish_another, publisher);
	nearcast_publish(publisher, "X", "1");
	counters_await_drain(
		loop, cluster,
		&(struct drain){.patience = 200 * MILLISECOND, .violations = one_violation});
	assert_false(loop_check(loop, &error));
	assert_contains(error->message, "does not come to rest");
	nearcast_free(reader);
	nearcast_free(publisher);
	loop_free(loop);
	cluster_free(cluster);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(updates_that_never_stop_are_a_failure_and_not_a_hang),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
