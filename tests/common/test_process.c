/* Starting child processes, and explaining how they ended. */
#include "tests/support/process.h"
#include "tests/support/testing.h"

#include <sys/mman.h>
#include <unistd.h>

static struct process *shell(const char *script, const struct process_options *options)
{
	struct process *process = process_spawn("it", WORDS("sh", "-c", script), options, NULL);

	assert_non_null(process);
	return process;
}

static void a_missing_program_is_named(void **state)
{
	g_autoptr(GError) error = NULL;

	assert_null(process_spawn("the ghost", WORDS("/no/such/program"), NULL, &error));
	assert_contains(error->message, "cannot start the ghost");
}

static void a_node_that_ends_early_is_explained_by_its_log(void **state)
{
	struct process *process = shell("echo no room >&2; exit 3", NULL);
	g_autoptr(GError) error = NULL;

	assert_false(process_await_ready(process, &error));
	assert_string_equal(error->message, "it ended with status 3; it said:\nno room");
	assert_false(process_terminate(process, NULL));
	process_free(process);
}

static void nearcast_variables_are_passed_on_only_when_asked(void **state)
{
	const char *script = "echo \"<$NEARCAST_DEGREE>\"";

	g_setenv("NEARCAST_DEGREE", "2", TRUE);
	struct process *plain = shell(script, NULL);
	struct process *heir =
		shell(script, &(struct process_options){.inherits_nearcast_variables = true});

	g_unsetenv("NEARCAST_DEGREE");
	assert_string_equal(process_read_line(plain), "<>");
	assert_string_equal(process_read_line(heir), "<2>");
	process_free(plain);
	process_free(heir);
}

static void input_can_come_from_a_file(void **state)
{
	int file = memfd_create("input", MFD_CLOEXEC);

	assert_int_equal(pwrite(file, "one\ntwo", 7, 0), 7);
	struct process *process = shell("cat", &(struct process_options){.input_file = file});

	close(file);
	assert_string_equal(process_read_line(process), "one");
	assert_true(process_read_to_end(process, NULL));
	assert_string_equal(process->unread->str, "two");
	assert_int_equal(process_reap(process).status, 0);
	process_free(process);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_missing_program_is_named),
		cmocka_unit_test(a_node_that_ends_early_is_explained_by_its_log),
		cmocka_unit_test(nearcast_variables_are_passed_on_only_when_asked),
		cmocka_unit_test(input_can_come_from_a_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
