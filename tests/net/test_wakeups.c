/* Timers that share one of libevent's. */
#include "net/io/wakeups.h"
#include "tests/net/local_node.h"
#include "tests/support/testing.h"

enum { COUNT = 5 };

static struct wakeups *wakeups;
static struct wakeup each[COUNT];
static GString *woken;
static nanos soon;

/* The first cancels another of its time, and asks for that time again. */
static void note(struct wakeup *wakeup)
{
	g_string_append_printf(woken, "%td", wakeup - each);
	if (woken->len > 1)
		return;
	wakeup_cancel(&each[2]);
	wakeup_set_by(wakeups, wakeup, soon);
}

static void each_wakes_once_at_its_earliest_time(void **state)
{
	struct local_node node = {.name = "source", .advertised = ""};

	local_node_start(&node);
	wakeups = wakeups_new(node.server, note);
	woken = g_string_new("");
	soon = server_clock();
	wakeup_set_by(wakeups, &each[3], soon + 3600 * SECOND);
	wakeup_set_by(wakeups, &each[4], soon - SECOND);
	wakeup_cancel(&each[4]);
	for (int i = 0; i < 4; i++)
		wakeup_set_by(wakeups, &each[i], soon);
	wakeup_set_by(wakeups, &each[1], soon + 3600 * SECOND);
	while (woken->len < strlen("0130"))
		local_node_turn(&node);
	local_node_turn(&node);
	assert_string_equal(woken->str, "0130");
	g_string_free(woken, TRUE);
	wakeups_free(wakeups);
	local_node_stop(&node);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(each_wakes_once_at_its_earliest_time)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
