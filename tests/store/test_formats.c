/*
 * Stores that earlier releases wrote, which every later release must open. Never write these files
 * again: add one for each new format.
 */
#include "tests/store/stored_source.h"

static char *repository_root;

static void install(const char *name)
{
	g_autofree char *file = g_build_filename(repository_root, "tests/store", name, NULL);
	g_auto(outcome) copied =
		process_run(WORDS("install", "-D", file, "data/store.sqlite"), NULL);

	assert_int_equal(copied.status, 0);
}

static void format_1_opens(void **state)
{
	install("format-1.sqlite");
	struct wire *wire = wire_open(start_stored("--define", "total=sum(size,last 3)", "--define",
	                                           "traded=max(change(volume),every 2)"));

	assert_answers(wire, "MGET limit broken price gone", "[101.10 NaN NaN null]");
	assert_answers(wire, "GET =sum(\"home/boiler?room/°C\")", "-0.00000015");
	assert_answers(wire, "MGET total traded", "[7 3]");
	assert_answers(wire, "MSET size 8 volume 25", "OK");
	assert_answers(wire, "MGET total traded", "[14 7]");
	assert_answers(wire, "PUBLISH price 8 AT 1700000000", ":-1");
	assert_answers(wire, "CLIENT STAMPS ON", "OK");
	assert_contains(wire_ask(wire, "GET limit"), "101.10 1700000000500000000 ");
}

/* Its source was killed, so the table of changes overrides that of items. */
static void format_1_opens_with_unmerged_changes(void **state)
{
	install("format-1-unmerged.sqlite");
	struct wire *wire = wire_open(start_stored(NULL));

	assert_answers(wire, "MGET limit gone merged new changing", "[101.10 null 3 -0.5 NaN]");
	assert_answers(wire, "PUBLISH limit 8 AT 1700000000", ":-1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {store_test(format_1_opens),
	                                   store_test(format_1_opens_with_unmerged_changes)};

	repository_root = g_get_current_dir();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
