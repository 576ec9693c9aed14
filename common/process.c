#include "common/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { READ_SIZE = 65536, MOST_LOG_IN_ERROR = 4000 };

/* Runs in the child, just before its program does. */
static void tie_to_parent(gpointer parent)
{
	/* In a process group of its own, the child does not get a Ctrl-C meant for its parent. */
	setpgid(0, 0);
	signal(SIGPIPE, SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* A parent that died before that call sends no signal. */
	if (getppid() != GPOINTER_TO_INT(parent))
		_exit(EXIT_FAILURE);
}

static char **environment_without_nearcast_variables(void)
{
	g_autoptr(GStrvBuilder) kept = g_strv_builder_new();

	for (char **variable = environ; *variable; variable++)
		if (!g_str_has_prefix(*variable, "NEARCAST_"))
			g_strv_builder_add(kept, *variable);
	return g_strv_builder_end(kept);
}

struct process *process_spawn(const char *name, const char *const *words,
                              const struct process_options *options, GError **error)
{
	struct process_options chosen = options ? *options : (struct process_options){0};
	g_auto(GStrv) environment = chosen.inherits_nearcast_variables
	                                    ? NULL
	                                    : environment_without_nearcast_variables();
	struct process process = {.input = -1, .log = memfd_create("log", MFD_CLOEXEC)};

	if (process.log < 0) {
		error_set(error, "cannot start %s: %s", name, g_strerror(errno));
		return NULL;
	}
	if (!g_spawn_async_with_pipes_and_fds(
		    NULL, words, (const char *const *)environment,
		    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_CLOEXEC_PIPES,
		    tie_to_parent, GINT_TO_POINTER(getpid()),
		    chosen.input_file > 0 ? chosen.input_file : -1, -1, process.log, NULL, NULL, 0,
		    &process.pid, chosen.pipes_input ? &process.input : NULL, &process.output, NULL,
		    error)) {
		g_prefix_error(error, "cannot start %s: ", name);
		close(process.log);
		return NULL;
	}
	process.name = g_strdup(name);
	process.unread = g_string_new("");
	return g_memdup2(&process, sizeof(process));
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

struct process_end process_reap(struct process *process)
{
	struct rusage usage = {0};
	int status = W_EXITCODE(EXIT_FAILURE, 0); /* in case the wait fails */

	TEMP_FAILURE_RETRY(wait4(process->pid, &status, 0, &usage));
	process->pid = 0;
	return (struct process_end){
		.status = status,
		.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
		.peak_bytes = (size_t)usage.ru_maxrss << 10,
	};
}

static int kill_and_reap(struct process *process)
{
	if (!process->pid)
		return 0;
	kill(process->pid, SIGKILL);
	return process_reap(process).status;
}

static void close_input(struct process *process)
{
	if (process->input >= 0)
		close(process->input);
	process->input = -1;
}

void process_free(struct process *process)
{
	kill_and_reap(process);
	close_input(process);
	close(process->output);
	close(process->log);
	g_string_free(process->unread, TRUE);
	g_free(process->line);
	g_free(process->name);
	g_free(process);
}

/* The last `most` bytes of the log. The caller frees them. */
static char *log_tail(const struct process *process, off_t most)
{
	struct stat log = {0};

	fstat(process->log, &log);
	off_t length = MIN(log.st_size, most);
	char *text = g_malloc((size_t)length + 1);
	ssize_t count = pread(process->log, text, (size_t)length, log.st_size - length);

	text[MAX(count, 0)] = '\0';
	return text;
}

char *process_log(const struct process *process)
{
	return log_tail(process, G_MAXINT);
}

bool process_explain_end(const struct process *process, int status, GError **error)
{
	g_autofree char *said = log_tail(process, MOST_LOG_IN_ERROR);

	g_strchomp(said);
	return error_set(error, "%s ended with %s %d%s%s", process->name,
	                 WIFEXITED(status) ? "status" : "signal",
	                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
	                 *said ? "; it said:\n" : "", said);
}

bool process_explain_failure(struct process *process, GError **error)
{
	return process_explain_end(process, kill_and_reap(process), error);
}

enum reading { READ_SOME, READ_END, READ_TIMED_OUT };

static enum reading read_more(struct process *process)
{
	struct pollfd readable = {.fd = process->output, .events = POLLIN};
	char chunk[READ_SIZE];

	if (TEMP_FAILURE_RETRY(poll(&readable, 1, PROCESS_PATIENCE_MILLISECONDS)) != 1)
		return READ_TIMED_OUT;
	ssize_t count = read(process->output, chunk, sizeof(chunk));

	if (count <= 0)
		return READ_END;
	g_string_append_len(process->unread, chunk, count);
	return READ_SOME;
}

static bool fail_reading(struct process *process, enum reading reading, GError **error)
{
	process_explain_failure(process, error);
	if (reading == READ_TIMED_OUT)
		g_prefix_error(error, "after a minute without output, ");
	return false;
}

const char *process_next_line(struct process *process, GError **error)
{
	GString *unread = process->unread;
	const char *end;

	while (!(end = memchr(unread->str, '\n', unread->len))) {
		enum reading reading = read_more(process);

		if (reading != READ_SOME) {
			fail_reading(process, reading, error);
			return NULL;
		}
	}
	g_free(process->line);
	process->line = g_strndup(unread->str, (size_t)(end - unread->str));
	g_string_erase(unread, 0, end + 1 - unread->str);
	return process->line;
}

bool process_await_ready(struct process *process, GError **error)
{
	const char *line = process_next_line(process, error);

	if (!line)
		return false;
	const char *mqtt = strstr(line, " mqtt=");

	if (mqtt)
		sscanf(mqtt, " mqtt=%127s", process->mqtt);
	return sscanf(line, "ready listen=%127s http=%127s", process->listen, process->http) > 0 ||
	       process_explain_failure(process, error);
}

bool process_read_to_end(struct process *process, GError **error)
{
	enum reading reading;

	close_input(process);
	while ((reading = read_more(process)) == READ_SOME)
		continue;
	return reading == READ_END || fail_reading(process, reading, error);
}

bool process_terminate(struct process *process, GError **error)
{
	if (!process->pid)
		return error_set(error, "%s has ended already", process->name);
	kill(process->pid, SIGTERM);
	if (!process_read_to_end(process, error))
		return false;
	int status = process_reap(process).status;

	return status == 0 || process_explain_end(process, status, error);
}

double process_cpu_seconds(const struct process *process)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(process->pid, &clock) || clock_gettime(clock, &used))
		return 0;
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

size_t process_resident_bytes(const struct process *process)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/statm", process->pid);
	g_autofree char *sizes = NULL;

	if (!g_file_get_contents(path, &sizes, NULL, NULL))
		return 0;
	return strtoul(strchr(sizes, ' '), NULL, 10) * (size_t)getpagesize();
}
