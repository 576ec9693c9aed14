#include "bench/stalls/caller.h"

#include "bench/support/harness.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { WAIT_MILLISECONDS = 10, MOST_EVENTS = 1024, READ_SIZE = 256 * 1024, LONGEST_WORD = 256 };

static int epoll;
static GHashTable *callers;

static void wait_for(struct caller *caller, int change, uint32_t events)
{
	epoll_ctl(epoll, change, caller->socket, &(struct epoll_event){events, {.ptr = caller}});
}

static void caller_free(gpointer data)
{
	struct caller *caller = data;

	close(caller->socket);
	g_string_free(caller->output, TRUE);
	g_string_free(caller->input, TRUE);
	g_free(caller);
}

struct caller *caller_open(const char *address)
{
	struct sockaddr_in place = {.sin_family = AF_INET,
	                            .sin_port = htons((uint16_t)harness_port(address)),
	                            .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	struct caller *caller = g_new(struct caller, 1);

	if (!callers) {
		callers = g_hash_table_new_full(NULL, NULL, caller_free, NULL);
		epoll = epoll_create1(EPOLL_CLOEXEC);
	}
	*caller = (struct caller){.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
	                          .output = g_string_new(NULL),
	                          .input = g_string_new(NULL)};
	harness_require(connect(caller->socket, (struct sockaddr *)&place, sizeof(place)) == 0,
	                "cannot connect to a node");
	wait_for(caller, EPOLL_CTL_ADD, EPOLLIN);
	g_hash_table_add(callers, caller);
	return caller;
}

/* Returns the end of the element, or NULL if it has not all come. */
static const char *skip_element(const char *next, const char *end, bool *has_nan)
{
	const char *line_end = memchr(next, '\n', (size_t)(end - next));

	if (!line_end)
		return NULL;
	char type = *next;
	long count = strtol(next + 1, NULL, 10);

	next = line_end + 1;
	if (type == '$' && count >= 0) {
		*has_nan |= !strncmp(next, "NaN\r", 4);
		return count + 2 <= end - next ? next + count + 2 : NULL;
	}
	for (long i = 0; type == '*' && next && i < count; i++)
		next = skip_element(next, end, has_nan);
	return next;
}

static void count_replies(struct caller *caller)
{
	const char *start = caller->input->str, *end = start + caller->input->len, *next;

	for (bool has_nan = false; (next = skip_element(start, end, &has_nan)); has_nan = false) {
		caller->replies++;
		caller->errors += *start == '-';
		caller->nans += has_nan;
		start = next;
	}
	g_string_erase(caller->input, 0, start - caller->input->str);
}

struct caller *caller_open_resp(const char *address)
{
	struct caller *caller = caller_open(address);

	caller->take = count_replies;
	return caller;
}

void caller_stall(struct caller *caller)
{
	wait_for(caller, EPOLL_CTL_DEL, 0);
}

void caller_close(struct caller *caller)
{
	g_hash_table_remove(callers, caller);
}

void callers_close_all(void)
{
	g_hash_table_remove_all(callers);
}

void caller_write(struct caller *caller, const char *bytes, size_t length)
{
	if (caller->output->len == 0)
		wait_for(caller, EPOLL_CTL_MOD, EPOLLIN | EPOLLOUT);
	g_string_append_len(caller->output, bytes, (gssize)length);
}

void caller_say(struct caller *caller, const char *format, ...)
{
	char line[LONGEST_WORD];
	va_list arguments;

	va_start(arguments, format);
	caller_write(caller, line, (size_t)vsnprintf(line, sizeof(line), format, arguments));
	va_end(arguments);
	caller_write(caller, "\r\n", 2);
}

void caller_begin_array(struct caller *caller, size_t count)
{
	caller_say(caller, "*%zu", count);
}

void caller_put_word(struct caller *caller, const char *format, ...)
{
	char word[LONGEST_WORD];
	va_list arguments;

	va_start(arguments, format);
	caller_say(caller, "$%d\r\n%s", vsnprintf(word, sizeof(word), format, arguments), word);
	va_end(arguments);
}

static void write_some(struct caller *caller)
{
	GString *output = caller->output;
	ssize_t count = send(caller->socket, output->str + caller->written,
	                     output->len - caller->written, MSG_DONTWAIT | MSG_NOSIGNAL);

	caller->written += (size_t)MAX(count, 0);
	if (caller->written < output->len)
		return;
	g_string_truncate(output, 0);
	caller->written = 0;
	wait_for(caller, EPOLL_CTL_MOD, EPOLLIN);
}

static void read_some(struct caller *caller)
{
	static char bytes[READ_SIZE];
	ssize_t count = recv(caller->socket, bytes, sizeof(bytes), MSG_DONTWAIT);

	if (count > 0) {
		g_string_append_len(caller->input, bytes, count);
		if (caller->take)
			caller->take(caller);
	} else if (count == 0 || errno != EAGAIN) {
		caller->has_ended = true;
		wait_for(caller, EPOLL_CTL_DEL, 0);
	}
}

void callers_run(void)
{
	struct epoll_event events[MOST_EVENTS];
	int count = epoll_wait(epoll, events, MOST_EVENTS, WAIT_MILLISECONDS);

	for (int i = 0; i < count; i++) {
		if (events[i].events & EPOLLOUT)
			write_some(events[i].data.ptr);
		if (events[i].events & ~(uint32_t)EPOLLOUT)
			read_some(events[i].data.ptr);
	}
}
