#include "publishing/record.h"

#include "core/protocol/wire.h"

/* A reply's kind is its enum write_status. */
enum { RECORD_CLOCK = WRITE_STATUSES, RECORD_UNHELD };

/* The most that one write or restoration takes, besides its name. */
enum { LARGEST_ENTRY = VALUE_MAX_LENGTH + 8 * WIRE_NUMBER_SIZE };

size_t record_size(const struct buffer *records, size_t offset)
{
	if (offset >= buffer_length(records))
		return 0;
	struct span rest = span_between(records->start + offset, records->end);
	struct wire_reader in = wire_reader_of(rest);

	wire_read_bytes(&in, LARGEST_RECORD);
	return in.is_short || in.is_malformed ? 0 : (size_t)((const char *)in.at - rest.bytes);
}

/* Returns where contents of up to `size` bytes go. */
static uint8_t *begin_record(struct buffer *records, unsigned kind, size_t size, size_t *total)
{
	size += WIRE_NUMBER_SIZE + 1;
	if (buffer_space(records) < size)
		abort_unless_allocated(buffer_reserve(records, size, total));
	records->end[1] = (char)kind;
	return (uint8_t *)records->end + 2;
}

/* One byte was left for the length, which is enough for nearly all. */
static void end_record(struct buffer *records, const uint8_t *end)
{
	uint8_t *start = (uint8_t *)records->end;
	size_t length = (size_t)(end - start) - 1;
	uint8_t digits[WIRE_NUMBER_SIZE];
	size_t digit_count = (size_t)(wire_write_number(digits, length) - digits);

	if (digit_count > 1)
		memmove(start + digit_count, start + 1, length);
	wire_write_number(start, length);
	records->end += digit_count + length;
}

/* Leaves the reader at the contents. */
static unsigned read_kind(struct wire_reader *in, struct span record)
{
	*in = wire_reader_of(record);
	wire_read_number(in);
	return wire_read_byte(in);
}

static uint8_t *put_write(uint8_t *out, const struct write *write)
{
	*out++ = (uint8_t)(write->kind << 1 | (write->own_time != 0));
	out = wire_write_bytes(wire_write_bytes(out, write->name), value_text(&write->value));
	return write->own_time ? wire_write_number(out, (uint64_t)write->own_time) : out;
}

static uint8_t *put_restoration(uint8_t *out, const struct restoration *restoration)
{
	bool is_absent = restoration->value.kind == VALUE_ABSENT;

	out = wire_write_bytes(out, restoration->name);
	out = wire_write_bytes(out, is_absent ? span_of("") : value_text(&restoration->value));
	out = wire_write_number(out, (uint64_t)restoration->time);
	out = wire_write_number(out, (uint64_t)restoration->published_at);
	out = wire_write_number(out, (uint64_t)restoration->first_at);
	out = wire_write_number(out, (uint64_t)restoration->own_time);
	return wire_write_number(out, restoration->history);
}

void record_put_request(struct buffer *records, const struct write_request *request, size_t *total)
{
	bool is_write = request->kind != REQUEST_RESTORE;
	size_t size = request->count * LARGEST_ENTRY;

	for (size_t i = 0; i < request->count; i++)
		size += (is_write ? request->writes[i].name : request->restorations[i].name).length;
	uint8_t *out = begin_record(records, request->kind, size, total);

	for (size_t i = 0; i < request->count; i++)
		out = is_write ? put_write(out, &request->writes[i])
		               : put_restoration(out, &request->restorations[i]);
	end_record(records, out);
}

void record_parts_init(struct record_parts *parts)
{
	*parts = (struct record_parts){g_array_new(FALSE, FALSE, sizeof(struct write)),
	                               g_array_new(FALSE, FALSE, sizeof(struct restoration)),
	                               g_array_new(FALSE, FALSE, sizeof(unsigned))};
}

void record_parts_clear(struct record_parts *parts)
{
	g_array_unref(parts->writes);
	g_array_unref(parts->restorations);
	g_array_unref(parts->outcomes);
}

/* An empty text stands for the absent value. */
static void read_value(struct wire_reader *in, struct value *value)
{
	struct span text = wire_read_bytes(in, VALUE_MAX_LENGTH);

	if (text.length == 0)
		*value = (struct value){0};
	else
		in->is_malformed |= !value_parse(value, text.bytes, text.length, NULL);
}

static nanos read_time(struct wire_reader *in)
{
	nanos time = (nanos)wire_read_number(in);

	in->is_malformed |= time < 0;
	return time;
}

static void read_write(struct wire_reader *in, struct write *write)
{
	uint8_t head = wire_read_byte(in);

	write->kind = (enum write_kind)(head >> 1);
	write->name = wire_read_bytes(in, LARGEST_RECORD);
	read_value(in, &write->value);
	write->own_time = head & 1 ? read_time(in) : 0;
	if (write->kind == WRITE_DELETE)
		in->is_malformed |= write->own_time != 0;
	else
		in->is_malformed |= write->kind > WRITE_DELETE || write->value.kind == VALUE_ABSENT;
}

static void read_restoration(struct wire_reader *in, struct restoration *restoration)
{
	restoration->name = wire_read_bytes(in, LARGEST_RECORD);
	read_value(in, &restoration->value);
	restoration->time = read_time(in);
	restoration->published_at = read_time(in);
	restoration->first_at = read_time(in);
	restoration->own_time = read_time(in);
	restoration->history = wire_read_number(in);
}

static bool has_more(const struct wire_reader *in)
{
	return in->at < in->end && !in->is_malformed;
}

/* The arrays only grow, as resizing one for each record would cost more than reading the record. */
static void make_room(GArray *array, size_t index)
{
	if (index >= array->len)
		g_array_set_size(array, (guint)index + 1);
}

bool record_read_request(struct span record, struct write_request *request,
                         struct record_parts *parts)
{
	struct wire_reader in;
	unsigned kind = read_kind(&in, record);
	GArray *entries = kind == REQUEST_RESTORE ? parts->restorations : parts->writes;
	size_t count = 0;

	for (; kind != REQUEST_SETTLE && has_more(&in) && count < MAX_BATCH_ITEMS; count++) {
		make_room(entries, count);
		if (kind != REQUEST_RESTORE)
			read_write(&in, &g_array_index(entries, struct write, count));
		else
			read_restoration(&in, &g_array_index(entries, struct restoration, count));
	}
	*request = (struct write_request){kind, count, .writes = (void *)entries->data};
	return kind < REQUEST_KINDS && in.at == in.end && !in.is_short && !in.is_malformed;
}

static void put_clock(struct reply_log *log, struct log_clock clock)
{
	uint8_t *out =
		begin_record(&log->records, RECORD_CLOCK, 2 * (size_t)WIRE_NUMBER_SIZE, NULL);

	out = wire_write_number(out, wire_zigzag((uint64_t)clock.time - (uint64_t)log->put.time));
	end_record(&log->records, wire_write_number(out, clock.history ^ log->put.history));
	log->put = clock;
}

static void read_clock(struct wire_reader *in, struct log_clock *clock)
{
	clock->time = (nanos)((uint64_t)clock->time + wire_unzigzag(wire_read_number(in)));
	clock->history ^= wire_read_number(in);
}

static void put_text(struct reply_log *log, unsigned kind, struct span text)
{
	end_record(&log->records, mempcpy(begin_record(&log->records, kind, text.length, NULL),
	                                  text.bytes, text.length));
}

void reply_log_put(struct reply_log *log, const struct write_reply *reply)
{
	if (reply->time != log->put.time || reply->history != log->put.history)
		put_clock(log, (struct log_clock){reply->time, reply->history});
	if (reply->status > WRITE_LATE) {
		put_text(log, reply->status, reply->error);
		return;
	}
	uint8_t *out =
		begin_record(&log->records, reply->status, reply->count * WIRE_NUMBER_SIZE, NULL);

	for (size_t i = 0; i < reply->count; i++)
		out = wire_write_number(out, reply->outcomes[i]);
	end_record(&log->records, out);
}

void reply_log_put_unheld(struct reply_log *log, struct span item)
{
	put_text(log, RECORD_UNHELD, item);
}

static struct span rest_of(const struct wire_reader *in)
{
	return span_between((const char *)in->at, (const char *)in->end);
}

/* Returns the kind of the next record other than a clock, or RECORD_CLOCK if there is none. */
static unsigned peek(struct reply_log *log, struct wire_reader *in)
{
	for (size_t size; (size = record_size(&log->records, 0));) {
		unsigned kind = read_kind(in, (struct span){log->records.start, size});

		if (kind != RECORD_CLOCK)
			return kind;
		read_clock(in, &log->read);
		buffer_skip(&log->records, size);
	}
	return RECORD_CLOCK;
}

static void pass(struct reply_log *log, const struct wire_reader *in)
{
	buffer_skip(&log->records, (size_t)((const char *)in->end - log->records.start));
}

bool reply_log_take(struct reply_log *log, struct write_reply *reply, struct record_parts *parts)
{
	struct wire_reader in;
	unsigned kind = peek(log, &in);

	if (kind >= WRITE_STATUSES)
		return false;
	*reply = (struct write_reply){kind, rest_of(&in), .time = log->read.time,
	                              .history = log->read.history};
	for (; kind == WRITE_DONE && has_more(&in); reply->count++) {
		make_room(parts->outcomes, reply->count);
		g_array_index(parts->outcomes, unsigned, reply->count) =
			(unsigned)wire_read_number(&in);
	}
	reply->outcomes = (const void *)parts->outcomes->data;
	pass(log, &in);
	return true;
}

bool reply_log_take_unheld(struct reply_log *log, struct span *item)
{
	struct wire_reader in;

	if (peek(log, &in) != RECORD_UNHELD)
		return false;
	*item = rest_of(&in);
	pass(log, &in);
	return true;
}
