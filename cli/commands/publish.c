/* `nearcast publish` publishes values from its operands or from stdin. */
#include "source/publish.h"
#include "cli/client_options.h"
#include "cli/stop.h"
#include "cli/terminal.h"
#include "common/text.h"
#include "formats/line.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE = 64 << 10 };

/* The longest that an outage of the source may hold up the program that writes to the pipe. */
#define PIPE_PATIENCE (10 * SECOND)

static const struct command_option options[] = {
	{"keep", NULL, NULL, .help = "let the values stand when a pipe ends, or on a signal"},
	{"at", "SECONDS", NULL,
         .help = "the values' own time, in seconds since 1970; only with ITEM VALUE"},
	{0},
};

struct input {
	struct publisher *publisher;
	uint64_t line_number;
	uint64_t bad_lines;
	bool is_overlong; /* the start of the current line was dropped */
	bool has_ended;
	char previous; /* the last byte looked at */
	size_t length;
	char bytes[LONGEST_LINE + 1]; /* with room to end a last line that has no newline */
};

/* Refuses input in a form that would make every line fail, with errors that hide the cause. */
static bool check_first_line(struct span text, GError **error)
{
	if (text.length >= 2 &&
	    (!memcmp(text.bytes, "\xff\xfe", 2) || !memcmp(text.bytes, "\xfe\xff", 2)))
		return error_set(error, "the input is UTF-16; save it as UTF-8, or pass it through "
		                        "iconv -f UTF-16 -t UTF-8");
	return !span_equals(text, span_of("time,item,value")) ||
	       error_set(error, "the input is a trace, with times; give it to nearcast replay -");
}

static bool take_line(struct input *input, struct span text, GError **error)
{
	g_autoptr(GError) fault = NULL;
	struct line line;

	if (++input->line_number == 1 && !check_first_line(text, error))
		return false;
	if (input->is_overlong)
		error_set(&fault, "it is longer than the limit of %d bytes", LONGEST_LINE);
	else if (line_parse(&line, text, &fault))
		return line.value.kind == VALUE_ABSENT ||
		       publisher_send(input->publisher,
		                      &(struct nearcast_pair){line.item, line.value.text}, 1, 0,
		                      input->line_number, error);
	terminal_note("line %" PRIu64 ": %s", input->line_number, fault->message);
	input->is_overlong = false;
	input->bad_lines++;
	return true;
}

static bool take_lines(struct input *input, GError **error)
{
	const char *at = input->bytes;
	const char *end = at + input->length;

	for (const char *stop = at; stop < end; input->previous = *stop++) {
		if (*stop != '\n' && *stop != '\r')
			continue;
		bool completes_crlf = *stop == '\n' && input->previous == '\r';

		if (!completes_crlf && !take_line(input, span_between(at, stop), error))
			return false;
		at = stop + 1;
	}
	input->length = (size_t)(end - at);
	memmove(input->bytes, at, input->length);
	if (input->length == LONGEST_LINE) {
		input->is_overlong = true;
		input->length = 0;
	}
	return true;
}

static bool read_more(struct input *input, GError **error)
{
	ssize_t count =
		read(STDIN_FILENO, input->bytes + input->length, LONGEST_LINE - input->length);

	if (count < 0)
		return errno == EAGAIN ||
		       error_set(error, "cannot read the input: %s", g_strerror(errno));
	input->length += (size_t)count;
	input->has_ended = count == 0;
	if (input->has_ended)
		input->bytes[input->length++] = '\n';
	return take_lines(input, error);
}

static bool is_pipe(int descriptor)
{
	struct stat status;

	return !fstat(descriptor, &status) &&
	       (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/*
 * All the lines of one read are sent in one write, so slow input goes out at once and fast input is
 * batched. The end of a pipe may be the crash of a feed, so what was streamed through one goes NaN.
 */
static bool publish_input(struct publisher *publisher, bool keeps, GError **error)
{
	static const volatile sig_atomic_t never;
	const volatile sig_atomic_t *stop = keeps ? stop_on_signal() : &never;
	struct input *input = &(struct input){.publisher = publisher};
	struct pollfd readable = {.fd = STDIN_FILENO, .events = POLLIN};
	bool is_from_pipe = is_pipe(STDIN_FILENO);

	publisher_hold(publisher, is_from_pipe ? PIPE_PATIENCE : NEVER);
	publisher->stop = stop;
	while (!input->has_ended && !*stop)
		if (!publisher_wait(publisher, &readable, NEVER, error) ||
		    (readable.revents && !read_more(input, error)))
			return false;
	if (!publisher_finish(
		    publisher,
		    is_from_pipe && !keeps ? NEARCAST_HOLD_STREAMED : NEARCAST_HOLD_NOTHING, error))
		return false;
	return input->bad_lines == 0 ||
	       error_set(error, "left out %" PRIu64 " bad %s, and published the rest",
	                 input->bad_lines, input->bad_lines == 1 ? "line" : "lines");
}

static bool publish_operands(const struct arguments *arguments, GError **error)
{
	const char *seconds = arguments_text(arguments, "at");
	size_t count;
	const char *const *words = arguments_operands(arguments, &count);
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(struct nearcast_pair));
	struct value value;
	nanos time = 0;

	if (seconds && !own_time_parse(&time, span_of(seconds), error))
		arguments_reject(arguments, "--at: %s", (*error)->message);
	for (size_t i = 0; i < count; i += 2) {
		if (!line_check_item(span_of(words[i]), error) ||
		    !value_parse(&value, words[i + 1], strlen(words[i + 1]), error))
			return false;
		g_array_append_vals(pairs, &(struct nearcast_pair){words[i], words[i + 1]}, 1);
	}
	g_autoptr(publisher_type) publisher = client_options_publisher(arguments, error);

	return publisher &&
	       publisher_send(publisher, &g_array_index(pairs, struct nearcast_pair, 0), pairs->len,
	                      time, 0, error) &&
	       publisher_finish(publisher, NEARCAST_HOLD_NOTHING, error);
}

static int run(const struct arguments *arguments)
{
	GError *error = NULL;
	size_t count;

	arguments_operands(arguments, &count);
	if (count % 2)
		arguments_reject(arguments, "give an item and a value, with quotes around a name "
		                            "that has spaces; or give neither, and lines on stdin");
	if (count > 0)
		return publish_operands(arguments, &error) ? EXIT_SUCCESS : terminal_fail(error);
	if (arguments_given(arguments, "at"))
		arguments_reject(arguments,
		                 "--at is for operands; nearcast replay takes times from "
		                 "its input");
	g_autoptr(publisher_type) publisher = client_options_publisher(arguments, &error);

	if (publisher)
		publish_input(publisher, arguments_given(arguments, "keep"), &error);
	return error ? terminal_fail(error) : EXIT_SUCCESS;
}

const struct command publish_command = {
	.name = "publish",
	.summary = "give the source a value, or a stream of them",
	.operands = "[ITEM VALUE]...",
	.details = "Several ITEM VALUE pairs are published together, as one instant, and their "
		   "values stand.\n\n"
		   "With no pairs it reads lines of ITEM VALUE from stdin. A tab, a comma or a "
		   "semicolon may stand for the space, and a name may hold spaces. A bad line is "
		   "reported and left out, and the exit status is then 1.\n\n"
		   "If it is killed while it reads, its items go NaN. So do the items that it "
		   "kept updating from a pipe, when the pipe ends.",
	.example = "nearcast publish AAPL 101.10",
	.options = (const struct command_option *const[]){options, client_options, NULL},
	.run = run,
};
