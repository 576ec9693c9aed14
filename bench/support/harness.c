#include "bench/support/harness.h"

#include "cli/terminal.h"

#include <signal.h>
#include <sys/wait.h>

void harness_require(bool condition, const char *failure)
{
	if (condition)
		return;
	terminal_note("%s", failure);
	exit(EXIT_FAILURE);
}

void harness_check(GError *error)
{
	if (error)
		exit(terminal_fail(error));
}

struct trace *harness_open_trace(const char *path, const struct trace_recipe *recipe)
{
	GError *error = NULL;

	if (!path || !*path)
		return trace_generate(recipe);
	struct trace *trace =
		trace_open((const char *[]){path, NULL}, &(struct trace_settings){0}, &error);

	harness_check(error);
	return trace;
}

struct process *harness_spawn(const char *name, const char *const *words,
                              const struct process_options *options)
{
	GError *error = NULL;
	struct process *process = process_spawn(name, words, options, &error);

	harness_check(error);
	return process;
}

struct process *harness_start_source(const char *nearcast)
{
	const char *const words[] = {nearcast, "source", "--listen=127.0.0.1:0", NULL};
	struct process *source = harness_spawn("source", words, NULL);
	GError *error = NULL;

	process_await_ready(source, &error);
	harness_check(error);
	return source;
}

void harness_empty_folder(const char *folder)
{
	g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

	for (const char *name; files && (name = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		harness_require(remove(path) == 0, "cannot remove an old store");
	}
}

int harness_port(const char *address)
{
	return (int)strtol(strrchr(address, ':') + 1, NULL, 10);
}

struct process_end harness_reap(struct process *process)
{
	struct process_end end = process_reap(process);
	GError *error = NULL;

	if (end.status != 0 && WTERMSIG(end.status) != SIGKILL)
		process_explain_end(process, end.status, &error);
	harness_check(error);
	process_free(process);
	return end;
}

json_object *harness_add_row(json_object *results)
{
	json_object *row = json_object_new_object();

	json_object_array_add(results, row);
	return row;
}

void harness_add_figure(json_object *row, const char *key, double figure)
{
	char digits[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(digits, sizeof(digits), "%.3g", figure);
	row_add_number(row, key, g_ascii_strtod(digits, NULL));
}

void harness_print(json_object *results)
{
	g_autoptr(GString) table = g_string_new(NULL);

	results_write_text(results, table);
	fputs(table->str, stdout);
}
