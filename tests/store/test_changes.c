/* Whether it has been merged or not, the last record of an item is the one that is read. */
#include "store/changes.h"
#include "tests/store/stored_source.h"

enum { IDS = 3 * IDS_IN_PART, ROUNDS = 12 };

/* The version of each item's last record, or 0 if it has none. */
struct versions {
	int of[IDS + 1];
};

static void add_record(struct batch *batch, int64_t id, int version)
{
	char name[32], value[16];

	g_snprintf(name, sizeof(name), "item/%" G_GINT64_FORMAT, id);
	g_snprintf(value, sizeof(value), "%d", version);
	batch_add_record(batch, &(struct record){id, span_of(version ? name : ""),
	                                         span_of(version % 2 ? value : ""), version,
	                                         version + 1, version + 2});
}

static bool take_record(void *context, const struct record *record, GError **error)
{
	struct versions *versions = context;
	int version = (int)record->time;

	assert_int_equal(atoi(record->name.bytes + strlen("item/")), record->id);
	assert_int_equal(record->value.length ? atoi(record->value.bytes) : 0,
	                 version % 2 ? version : 0);
	assert_int_equal(record->published_at, version + 1);
	assert_int_equal(record->own_time, version + 2);
	assert_int_equal(versions->of[record->id], 0);
	versions->of[record->id] = version;
	return true;
}

static struct database *open_database(void)
{
	assert_int_equal(g_mkdir_with_parents("data", 0700), 0);
	struct database *database = database_open("data", NULL);

	assert_non_null(database);
	return database;
}

static struct database *open_expecting(const struct versions *expected)
{
	g_autofree struct versions *read = g_new0(struct versions, 1);
	struct database *database = open_database();

	assert_true(database_read(
		database, &(struct database_reader){read, .take_record = take_record}, NULL));
	assert_true(!memcmp(read, expected, sizeof(*read)));
	return database;
}

static int64_t ask(struct database *database, const char *text)
{
	g_autoptr(sqlite3_stmt) answer = database_ask(database, text, NULL);

	assert_non_null(answer);
	return sqlite3_column_int64(answer, 0);
}

static void write_at_random(struct database *database, struct versions *versions, GRand *random)
{
	g_autoptr(batch_type) batch = batch_new();

	for (int left = g_rand_int_range(random, 1, IDS / 2); left > 0; left--) {
		int id = g_rand_int_range(random, 1, IDS + 1);

		versions->of[id] = MAX(g_rand_int_range(random, -200, 1000), 0);
		add_record(batch, id, versions->of[id]);
	}
	assert_true(database_write(database, batch, NULL));
}

static void the_last_record_of_each_item_is_read(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree struct versions *versions = g_new0(struct versions, 1);
	struct database *database = open_expecting(versions);

	for (int round = 1; round <= ROUNDS; round++) {
		write_at_random(database, versions, random);
		if (round % 6 > 0 && round > 1)
			continue;
		database_close(database);
		database = open_expecting(versions);
	}
	assert_true(ask(database, "SELECT count(*) FROM items") > 0);
	assert_true(ask(database, "SELECT count(*) FROM changes") > 0);
	database_merge_all(database);
	assert_int_equal(ask(database, "SELECT count(*) FROM changes"), 0);
	database_close(database);
	database_close(open_expecting(versions));
}

static void names_that_come_and_go_do_not_pile_up(void **state)
{
	struct database *database = open_database();

	for (int64_t first = 1; first < 12 * IDS_IN_PART; first += IDS_IN_PART) {
		for (int version = 2; version >= 0; version -= 2) {
			g_autoptr(batch_type) batch = batch_new();

			for (int64_t id = first; id < first + IDS_IN_PART; id++)
				add_record(batch, id, version);
			assert_true(database_write(database, batch, NULL));
		}
		assert_in_range(ask(database, "SELECT count(DISTINCT part) FROM changes"), 0, 4);
	}
	database_close(database);
}

/* Skipping a damaged change could bring back the value that it replaced. */
static void a_damaged_change_is_refused(void **state)
{
	static const char *const edits[] = {"UPDATE changes SET part = 1",
	                                    "UPDATE changes SET part = -5",
	                                    "UPDATE changes SET records = substr(records, 2)",
	                                    "UPDATE changes SET records = NULL"};

	for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
		struct database *database = open_database();
		g_autoptr(batch_type) batch = batch_new();

		add_record(batch, 1, 1);
		assert_true(database_write(database, batch, NULL));
		assert_true(database_execute(database, edits[i], NULL));
		database_close(database);
		assert_fails(1, "a change does not match its checksum", STORED_SOURCE(NULL));
		shell("rm -r data");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		store_test(the_last_record_of_each_item_is_read),
		store_test(names_that_come_and_go_do_not_pile_up),
		store_test(a_damaged_change_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
