/* Where the store goes, and what a source does with one that it cannot use. */
#include "tests/http/web.h"
#include "tests/store/stored_source.h"

#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define FILE_PATH "data/store.sqlite"

/* A source with no --data, in which only the given variable says where state goes. */
#define DEFAULT_SOURCE(variable, address)                                                    \
	WORDS("env", "-u", "NEARCAST_DATA", "-u", "STATE_DIRECTORY", "-u", "XDG_STATE_HOME", \
	      variable, g_getenv("TEST_PROGRAM"), "source", "--listen", address)

/* Returns an address that was free just now. The caller frees it. */
static char *free_address(void)
{
	/* Other tests take ports on 127.0.0.1 all the time, so this has an address of its own. */
	struct process *source =
		nodes_start(WORDS("nearcast", "source", "--listen", "127.0.0.74:0"));
	char *address = g_strdup(source->listen);

	stop_cleanly(source);
	return address;
}

static void assert_mode(const char *path, mode_t mode)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_mode & 0777, mode);
}

static void the_default_folder_follows_the_environment(void **state)
{
	g_autofree char *address = free_address();
	g_autofree char *name = g_strdelimit(g_strdup(address), ":", '_');
	g_autofree char *here = g_get_current_dir();
	const struct {
		const char *variable, *folder, *subfolder;
	} cases[] = {
		{"XDG_STATE_HOME=%/state", "state/nearcast", name},
		{"HOME=%/home", "home/.local/state/nearcast", name},
		{"STATE_DIRECTORY=%/service:/other", "service", ""},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GString) variable = g_string_new(cases[i].variable);
		g_autofree char *file =
			g_build_filename(cases[i].folder, cases[i].subfolder, "store.sqlite", NULL);

		g_string_replace(variable, "%", here, 1);
		struct process *source = nodes_start(DEFAULT_SOURCE(variable->str, address));

		assert_answers(wire_open(source), "SETNX a 1", ":1");
		stop_cleanly(source);
		assert_mode(file, 0600);
		source = nodes_start(DEFAULT_SOURCE(variable->str, address));
		assert_answers(wire_open(source), "GET a", "1");
		stop_cleanly(source);
	}
}

static void none_and_port_0_keep_nothing(void **state)
{
	nodes_start(DEFAULT_SOURCE("STATE_DIRECTORY=state", "127.0.0.1:0"));
	g_autofree char *address = free_address();

	nodes_start(WORDS("env", "STATE_DIRECTORY=state", g_getenv("TEST_PROGRAM"), "source",
	                  "--listen", address, "--data", "none"));
	shell("[ -z \"$(ls)\" ]");
}

static void a_default_folder_that_cannot_be_made_is_done_without(void **state)
{
	g_autofree char *address = free_address();

	scratch_write("file", "");
	struct process *source = nodes_start(DEFAULT_SOURCE("STATE_DIRECTORY=file/a", address));

	process_await_error(source,
	                    "cannot make the folder file: Not a directory; running without");
	wire_publish(wire_open(source), "a", "1");
	assert_fails(1, "cannot make the folder file", SOURCE("--data", "file/a"));
	assert_fails(2, "--data needs a folder", SOURCE("--data", ""));
}

/* Modes would not stop root, but a folder in the file's place stops anyone. */
static void a_default_folder_that_cannot_be_written_stops_it(void **state)
{
	g_autofree char *address = free_address();

	shell("mkdir -p " FILE_PATH);
	assert_fails(1, FILE_PATH ": Is a directory",
	             DEFAULT_SOURCE("STATE_DIRECTORY=data", address));
}

static void only_the_owner_may_read_the_store(void **state)
{
	mode_t before = umask(0);
	struct process *source = nodes_start(STORED_SOURCE(NULL));

	umask(before);
	assert_mode("data", 0700);
	shell("[ $(find data -type f -perm 600 | wc -l) = 3 ] && [ $(ls data | wc -l) = 3 ]");
	crash(source);
	shell("chmod 644 data/*");
	nodes_start(STORED_SOURCE(NULL));
	shell("[ $(find data -type f -perm 600 | wc -l) = 3 ]");
}

static void a_store_serves_one_source_at_a_time(void **state)
{
	struct process *first = start_stored(NULL);

	assert_fails(1, "is in use by another source", STORED_SOURCE(NULL));
	wire_publish(wire_open(first), "a", "1");
	stop_cleanly(first);
	assert_answers(wire_open(start_stored(NULL)), "GET a", "1");
}

static void make_store(void)
{
	struct process *source = start_stored("--define", "total=sum(price,1h)");
	struct wire *wire = wire_open(source);

	assert_answers(wire, "MSET price 101.125 gone 1", "OK");
	assert_answers(wire, "DEL gone", ":1");
	stop_cleanly(source);
	shell("cp -a data sound");
}

static void assert_refused_untouched(const char *text)
{
	shell("rm -rf before && cp -a data before");
	assert_fails(1, text, STORED_SOURCE(NULL));
	shell("for file in before/*; do cmp $file data/${file#*/} || exit; done");
	shell("rm -r data && cp -a sound data");
}

static void edit_store(const char *statement)
{
	sqlite3 *file;

	assert_int_equal(sqlite3_open(FILE_PATH, &file), SQLITE_OK);
	assert_int_equal(sqlite3_exec(file, statement, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(file);
}

static void a_newer_format_is_refused(void **state)
{
	make_store();
	edit_store("PRAGMA user_version = 2; DROP TABLE items");
	assert_refused_untouched("is of format 2, which is newer than this release's format 1");
}

static void a_damaged_store_is_refused(void **state)
{
	static const char *const commands[] = {
		"echo 'some other file, and long enough to have a header' >" FILE_PATH,
		": >" FILE_PATH,
		"truncate -s 6000 " FILE_PATH,
		"dd if=/dev/zero of=" FILE_PATH " bs=4096 seek=1 count=1 conv=notrunc",
		"LC_ALL=C sed -i s/101.125/701.125/ " FILE_PATH,
		"LC_ALL=C sed -i s/price/prize/ " FILE_PATH,
	};
	static const char *const statements[] = {
		"PRAGMA application_id = 1",
		"DROP TABLE items",
		"DELETE FROM store",
		"UPDATE items SET time = time + 1",
		"UPDATE items SET name = NULL",
		"UPDATE histories SET saved = '0 0 '",
		"UPDATE deletions SET time = 1",
		"ALTER TABLE items DROP COLUMN own_time",
	};

	make_store();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		shell(commands[i]);
		assert_refused_untouched(FILE_PATH " is damaged");
	}
	for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
		edit_store(statements[i]);
		assert_refused_untouched(FILE_PATH " is damaged");
	}
	assert_answers(wire_open(start_stored(NULL)), "GET price", "101.125");
}

/* SQLite by itself would go back to the commit before, and so to a superseded value. */
static void a_log_that_is_cut_short_or_missing_is_noticed(void **state)
{
	static const char *const commands[] = {"truncate -s -100 " FILE_PATH "-wal",
	                                       "rm " FILE_PATH "-wal"};

	make_store();
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		struct process *source = start_stored(NULL);

		wire_publish(wire_open(source), "price", "102");
		crash(source);
		shell(commands[i]);
		assert_refused_untouched("its latest writes are missing");
	}
}

static void removing_the_file_starts_afresh(void **state)
{
	make_store();
	crash(start_stored(NULL));
	shell("rm " FILE_PATH);
	assert_answers(wire_open(start_stored(NULL)), "GET price", "null");
}

/* Keeps the log from growing, which the store cannot tell from a full disk. */
static void fill_disk(const struct process *source)
{
	struct stat log;

	assert_int_equal(stat(FILE_PATH "-wal", &log), 0);
	assert_int_equal(prlimit(source->pid, RLIMIT_FSIZE,
	                         &(struct rlimit){log.st_size, RLIM_INFINITY}, NULL),
	                 0);
}

static struct process *start_on_full_disk(void)
{
	make_store();
	struct process *source = nodes_start(STORED_SOURCE("--http", "127.0.0.1:0"));
	struct wire *wire = wire_open(source), *feed = wire_open(source);

	assert_answers(feed, "CLIENT HOLD ON", "OK");
	wire_publish(feed, "fed", "1");
	fill_disk(source);
	assert_contains(wire_ask(wire, "DEL price"), "-ERR cannot write to the store");
	assert_contains(wire_ask(wire, "PUBLISH price 102"), "-ERR cannot write to the store");
	assert_contains(wire_ask(wire, "MSET fed 9 new 1"), "-ERR cannot write to the store");
	assert_refused(web_ask(source, "PUT /items/price", "", "102"), 507, "cannot write");
	wire_publish(feed, "fed", "2 3");
	assert_answers(wire, "MGET price new fed", "[101.125 null 3]");
	process_await_error(source, "changes that need it are refused");
	return source;
}

static void a_full_disk_refuses_what_could_not_be_kept(void **state)
{
	crash(start_on_full_disk());
	assert_answers(wire_open(start_stored(NULL)), "MGET price new fed", "[101.125 null NaN]");
}

static void a_source_goes_on_once_the_disk_has_room(void **state)
{
	struct process *source = start_on_full_disk();

	prlimit(source->pid, RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}, NULL);
	process_await_error(source, "the store can be written again");
	wire_publish(wire_open(source), "new", "1");
	crash(source);
	assert_answers(wire_open(start_stored(NULL)), "MGET price new", "[101.125 NaN]");
}

static void a_stop_on_a_full_disk_says_so(void **state)
{
	struct process *source = process_start_node(STORED_SOURCE(NULL));

	wire_publish(wire_open(source), "a", "1");
	fill_disk(source);
	kill(source->pid, SIGTERM);
	g_auto(outcome) finished = process_finish(source);

	assert_int_equal(finished.status, 1);
	assert_contains(finished.errors, "cannot write to the store");
	assert_answers(wire_open(start_stored(NULL)), "GET a", "NaN");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		store_test(the_default_folder_follows_the_environment),
		store_test(none_and_port_0_keep_nothing),
		store_test(a_default_folder_that_cannot_be_made_is_done_without),
		store_test(a_default_folder_that_cannot_be_written_stops_it),
		store_test(only_the_owner_may_read_the_store),
		store_test(a_store_serves_one_source_at_a_time),
		store_test(a_newer_format_is_refused),
		store_test(a_damaged_store_is_refused),
		store_test(a_log_that_is_cut_short_or_missing_is_noticed),
		store_test(removing_the_file_starts_afresh),
		store_test(a_full_disk_refuses_what_could_not_be_kept),
		store_test(a_source_goes_on_once_the_disk_has_room),
		store_test(a_stop_on_a_full_disk_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
