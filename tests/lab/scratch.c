#include "tests/lab/scratch.h"

#include <unistd.h>

static char *folder;

int scratch_enter(void **state)
{
	folder = g_dir_make_tmp(NULL, NULL);
	return folder ? chdir(folder) : -1;
}

int scratch_leave(void **state)
{
	g_auto(outcome) removed = process_run(WORDS("rm", "-r", folder), NULL);

	g_free(folder);
	return removed.status;
}

void scratch_write(const char *path, const char *text)
{
	assert_true(g_file_set_contents(path, text, -1, NULL));
}

char *scratch_read(const char *path)
{
	char *text = NULL;

	assert_true(g_file_get_contents(path, &text, NULL, NULL));
	return text;
}

struct outcome scratch_run(const char *line)
{
	g_autofree char *command = g_strconcat("nearcast ", line, NULL);
	g_auto(GStrv) words = NULL;

	assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
	return process_run((const char *const *)words, NULL);
}

json_object *scratch_simulate(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *options = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	g_autofree char *line = g_strconcat("simulate --json ", options, NULL);
	g_auto(outcome) run = scratch_run(line);

	if (run.status != 0)
		fail_msg("%s: %s", line, run.errors);
	return json_tokener_parse(run.output);
}
