#include "cli/line_output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/*
 * Writes whole lines of up to PIPE_BUF bytes in all. A pipe takes such a write entirely or not at
 * all, so a signal cannot leave the reader with half a number.
 */
static ssize_t write_some(const char *bytes, size_t length)
{
	size_t size = MIN(length, PIPE_BUF);
	const char *last = memrchr(bytes, '\n', size);

	return write(STDOUT_FILENO, bytes, last ? (size_t)(last + 1 - bytes) : size);
}

bool line_output_write(GString *lines, const volatile sig_atomic_t *stop, GError **error)
{
	struct pollfd writable = {.fd = STDOUT_FILENO, .events = POLLOUT};

	for (size_t done = 0; done < lines->len && (!*stop || poll(&writable, 1, 0) == 1);) {
		ssize_t count = write_some(lines->str + done, lines->len - done);

		if (count >= 0)
			done += (size_t)count;
		else if (errno == EAGAIN)
			poll(&writable, 1, -1);
		else if (errno != EINTR)
			return error_set(error, "cannot write the output: %s", g_strerror(errno));
	}
	g_string_truncate(lines, 0);
	return true;
}

static ssize_t collect(void *lines, const char *bytes, size_t length)
{
	g_string_append_len(lines, bytes, (gssize)length);
	return (ssize_t)length;
}

FILE *line_output_collector(GString *lines)
{
	return fopencookie(lines, "w", (cookie_io_functions_t){.write = collect});
}
