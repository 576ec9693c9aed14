#include "tests/store/stored_source.h"

#include <glib/gstdio.h>

void shell(const char *command)
{
	g_auto(outcome) finished = process_run(WORDS("sh", "-c", command), NULL);

	if (finished.status != 0)
		fail_msg("%s: %s%s", command, finished.output, finished.errors);
}

struct process *stored_source_start(const char *const *options)
{
	const char *program = g_getenv("TEST_PROGRAM");
	g_autofree char *build = g_path_get_dirname(program);
	g_autofree char *preload = g_strdup_printf("LD_PRELOAD=%s/tests/store/disk.so", build);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	shell("mkdir -p data && rm -rf disk && cp -a data disk");
	g_strv_builder_add_many(builder, "env", preload, "DISK=disk",
	                        "ASAN_OPTIONS=verify_asan_link_order=0", program, "source",
	                        "--listen", "127.0.0.1:0", "--data", "data", NULL);
	g_strv_builder_addv(builder, (const char **)options);
	g_auto(GStrv) words = g_strv_builder_end(builder);

	return nodes_start((const char *const *)words);
}

void stop_cleanly(struct process *source)
{
	g_free(nodes_stop(source));
	wire_close_all();
}

void crash(struct process *source)
{
	nodes_kill(source);
	wire_close_all();
	disk_resume();
}

void cut_power(struct process *source)
{
	crash(source);
	shell("rm -r data && mv disk data");
}

void disk_stall(void)
{
	scratch_write("disk.stalled", "");
}

void disk_resume(void)
{
	g_remove("disk.stalled");
}

static bool disk_has_text(const char *text)
{
	g_autofree char *log = NULL;
	size_t length;

	return g_file_get_contents("disk/store.sqlite-wal", &log, &length, NULL) &&
	       memmem(log, length, text, strlen(text));
}

void disk_await_text(const char *text)
{
	for (int waited = 0; !disk_has_text(text); waited += 10) {
		if (waited > PROCESS_PATIENCE_MILLISECONDS)
			fail_msg("\"%s\" never reached the disk", text);
		g_usleep(10000);
	}
}

int stored_source_leave(void **state)
{
	disk_resume();
	return nodes_stop_all(state) || scratch_leave(state);
}
