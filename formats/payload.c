#include "formats/payload.h"

#include "common/text.h"
#include "formats/json/outline.h"
#include "formats/number.h"
#include "formats/time/zone.h"

/* In pairs: 0, and then 1. */
#define STATE_WORDS "off|on|false|true|offline|online|closed|open|no|yes"
#define IS_CONTAINER "it is an object or an array"

/* One message, as it is being read. */
struct message {
	const struct payload_rules *rules;
	payload_visitor *visit;
	void *context;
	struct span topic;
	GString *item; /* NULL for a plain payload */
	bool is_in_field;
	size_t path_start; /* where in `item` the path into the record starts */
	nanos time;
	GError *time_fault; /* why the record's time cannot be read, or NULL */
};

static bool has_any(const char *const *list)
{
	return list && *list;
}

bool payload_rules_keep_decimals(const struct payload_rules *rules)
{
	return !has_any(rules->fields) && !has_any(rules->words);
}

bool payload_check_word(const char *word, GError **error)
{
	const char *equals = strrchr(word, '=');
	struct value value;

	return (equals && value_parse(&value, equals + 1, strlen(equals + 1), NULL)) ||
	       error_set(error, "%s is not WORD=NUMBER, like heating=1", quote(word).text);
}

/* `number` is what the text reads as, or NULL. So the word "-127" stands for "-127.00" too. */
static bool is_word(struct span word, struct span text, const struct value *number)
{
	struct value own;

	if (number && value_parse(&own, word.bytes, word.length, NULL) && value_same(&own, number))
		return true;
	return word.length == text.length &&
	       !g_ascii_strncasecmp(word.bytes, text.bytes, text.length);
}

static bool read_own_word(struct value *value, struct span text, const struct value *number,
                          const char *const *words)
{
	for (; has_any(words); words++) {
		const char *equals = strrchr(*words, '=');

		if (is_word(span_between(*words, equals), text, number))
			return value_parse(value, equals + 1, strlen(equals + 1), NULL);
	}
	return false;
}

static bool has_decimal_comma(struct span text)
{
	const char *comma = memchr(text.bytes, ',', text.length);

	return comma && text_is_digits(span_between(text.bytes + (text.bytes[0] == '-'), comma)) &&
	       text_is_digits(span_between(comma + 1, text.bytes + text.length));
}

/* Stricter than number_require(): from a device, "255,128,255" is a colour, and "(3)" is not -3. */
static bool read_decimal(struct value *value, struct span text)
{
	return value_parse(value, text.bytes, text.length, NULL) ||
	       (has_decimal_comma(text) && number_require(value, text, DECIMAL_UNKNOWN, NULL));
}

static bool read_number(struct value *value, struct span text, const char *const *words,
                        GError **error)
{
	bool is_decimal = read_decimal(value, text);
	const struct value *number = is_decimal && value_is_number(value) ? value : NULL;

	if (read_own_word(value, text, number, words) || is_decimal)
		return true;
	unsigned state = text_one_of(text, STATE_WORDS);

	if (state)
		return value_parse(value, state % 2 ? "0" : "1", 1, NULL);
	/* This fails again, and says that "1,234" reads two ways. */
	if (has_decimal_comma(text))
		return number_require(value, text, DECIMAL_UNKNOWN, error);
	return error_set(error, "%s is not a number", quote_span(text).text);
}

static struct span item_of(const struct message *message)
{
	return message->item ? (struct span){message->item->str, message->item->len}
	                     : message->topic;
}

/* Fills in the part's name and time from its place in the message, and passes it on. */
static void tell(const struct message *message, struct payload_part part)
{
	part.item = item_of(message);
	part.time = message->time;
	part.is_whole = part.kind != PAYLOAD_CONTAINER && !message->is_in_field;
	if (part.kind == PAYLOAD_NUMBER && message->time_fault) {
		part.kind = PAYLOAD_GAP;
		part.fault = message->time_fault->message;
	}
	if (part.kind != PAYLOAD_NUMBER)
		part.value = &value_nan;
	message->visit(message->context, &part);
}

static void tell_no_number(const struct message *message, enum payload_kind kind, const char *fault)
{
	tell(message, (struct payload_part){.kind = kind, .fault = fault});
}

/* `otherwise` is the kind of a text that is no number. */
static void tell_text(const struct message *message, struct span text, enum payload_kind otherwise)
{
	g_autoptr(GError) fault = NULL;
	struct value value;
	struct payload_part part = {.kind = otherwise, .text = text_trim(text), .value = &value};

	if (read_number(&value, part.text, message->rules->words, &fault))
		part.kind = value_is_number(&value) ? PAYLOAD_NUMBER : PAYLOAD_GAP;
	else
		part.fault = fault->message;
	tell(message, part);
}

static void tell_leaf(const struct message *message, json_object *leaf, enum payload_kind otherwise)
{
	if (leaf)
		tell_text(message, json_text(leaf), otherwise);
	else
		tell_no_number(message, PAYLOAD_GAP, "it is null");
}

/* One byte past the limit is enough to have a long name refused later. */
static void append_step(GString *item, struct span step)
{
	g_string_append_c(item, '.');
	g_string_append_len(item, step.bytes, (gssize)MIN(step.length, NAME_MAX_LENGTH + 1));
}

/* Whether the path so far is that of the record's key or time, which are no readings. */
static bool is_at_label(const struct message *message)
{
	const char *path = message->item->str + message->path_start;

	return !g_strcmp0(path, message->rules->time) ||
	       (message->rules->keys && g_strv_contains(message->rules->keys, path));
}

static void read_all(struct message *message, json_object *value);

static void read_under(struct message *message, const char *step, json_object *value)
{
	size_t length = message->item->len;

	append_step(message->item, span_of(step));
	if (!is_at_label(message))
		read_all(message, value);
	g_string_truncate(message->item, length);
}

static void read_members(struct message *message, json_object *container)
{
	struct json_object_iter each;
	char place[24];

	tell_no_number(message, PAYLOAD_CONTAINER, IS_CONTAINER);
	if (json_object_is_type(container, json_type_object)) {
		json_object_object_foreachC(container, each)
			read_under(message, each.key, each.val);
		return;
	}
	for (size_t i = 0; i < json_object_array_length(container); i++) {
		g_snprintf(place, sizeof(place), "%zu", i);
		read_under(message, place, json_object_array_get_idx(container, i));
	}
	/* An object may leave out what has not changed, but an array is sent whole. */
	tell_no_number(message, PAYLOAD_TEXT, "its array no longer has it");
}

static void read_all(struct message *message, json_object *value)
{
	g_autoptr(GError) fault = NULL;
	json_object *content = outline_open(value, &fault);

	if (fault)
		tell_no_number(message, PAYLOAD_TEXT, fault->message);
	else if (json_is_container(content))
		read_members(message, content);
	else
		tell_leaf(message, content, PAYLOAD_TEXT);
	outline_close(value);
}

static void read_field(struct message *message, json_object *record, const char *field)
{
	json_object *found;
	bool is_there = outline_pick(record, field, &found);

	if (is_there && json_is_container(found))
		tell_no_number(message, PAYLOAD_GAP, IS_CONTAINER);
	else if (is_there)
		tell_leaf(message, found, PAYLOAD_GAP);
	else if (!json_object_is_type(outline_open(found, NULL), json_type_object))
		tell_no_number(message, PAYLOAD_TEXT, "the field is no longer there");
}

static void read_fields(struct message *message, json_object *record)
{
	const char *const *fields = message->rules->fields;
	size_t length = message->item->len;

	/* The empty path is the whole payload. */
	if (!json_is_container(record) && *fields[0]) {
		tell_no_number(message, PAYLOAD_TEXT, "the payload is no JSON object");
		return;
	}
	message->is_in_field = true;
	for (const char *const *field = fields; *field; field++) {
		if (fields[1])
			append_step(message->item, span_of(*field));
		read_field(message, record, *field);
		g_string_truncate(message->item, length);
	}
	message->is_in_field = false;
}

/* Empty unless a plain value is at the path. */
static struct span label_at(json_object *record, const char *path)
{
	json_object *found;

	return json_text(outline_pick(record, path, &found) && !json_is_container(found) ? found
	                                                                                 : NULL);
}

static bool read_time(nanos *time, struct span text, GTimeZone *zone, GError **error)
{
	struct timestamp timestamp;

	if (!timestamp_read(&timestamp, text, &(struct timestamp_style){0}, error))
		return false;
	if (timestamp.unit == UNIT_DATE && !timestamp.has_date)
		return error_set(error, "the time %s has no date", quote_span(text).text);
	if (timestamp.unit == UNIT_DATE && !timestamp.has_zone && zone)
		timestamp.time = zone_to_utc(zone, timestamp.time, NEVER);
	*time = MAX(timestamp.time, 1);
	return true;
}

/* A record that has no time, or an empty one, is current. */
static void date_record(struct message *message, json_object *record)
{
	const struct payload_rules *rules = message->rules;
	json_object *found;

	message->time = 0;
	if (!rules->time || !outline_pick(record, rules->time, &found))
		return;
	if (json_is_container(found))
		error_set(&message->time_fault, "its time is an object or an array");
	else if (json_text(found).length > 0)
		read_time(&message->time, json_text(found), rules->zone, &message->time_fault);
}

static void read_record(struct message *message, json_object *record)
{
	const struct payload_rules *rules = message->rules;
	size_t length = message->item->len;

	date_record(message, record);
	for (const char *const *key = rules->keys; has_any(key); key++) {
		struct span name = label_at(record, *key);

		if (name.length == 0)
			continue;
		if (!has_any(rules->fields))
			tell_no_number(message, PAYLOAD_CONTAINER, IS_CONTAINER);
		append_step(message->item, name);
	}
	message->path_start = message->item->len + 1;
	if (has_any(rules->fields))
		read_fields(message, record);
	else
		read_all(message, record);
	g_clear_error(&message->time_fault);
	g_string_truncate(message->item, length);
}

static bool has_key(json_object *record, const char *const *keys)
{
	while (*keys && label_at(record, *keys).length == 0)
		keys++;
	return *keys;
}

/*
 * An array in which any element has a key is a batch of records, and so is an empty one. Returns
 * whether it is. An element with no key is left out, as nothing tells it from the next.
 */
static bool read_batch(struct message *message, json_object *array)
{
	bool is_batch = json_object_array_length(array) == 0;

	for (size_t i = 0; i < json_object_array_length(array); i++) {
		json_object *element = json_object_array_get_idx(array, i);

		if (has_key(element, message->rules->keys)) {
			read_record(message, element);
			is_batch = true;
		}
		outline_close(element);
	}
	return is_batch;
}

static void read_json(struct message *message, struct span text)
{
	g_autoptr(json_object) document = NULL;
	g_autoptr(GError) fault = NULL;

	if (!outline_read(text, &document, &fault)) {
		tell_no_number(message, PAYLOAD_TEXT, fault->message);
		return;
	}
	bool may_be_batch =
		has_any(message->rules->keys) && json_object_is_type(document, json_type_array);

	if (!may_be_batch || !read_batch(message, document))
		read_record(message, document);
}

static bool looks_like_json(struct span text)
{
	return text.length > 0 &&
	       (text.bytes[0] == '{' || text.bytes[0] == '[' || text.bytes[0] == '"');
}

void payload_read(struct span topic, struct span payload, const struct payload_rules *rules,
                  payload_visitor *visit, void *context)
{
	struct span text = text_without_padding(payload);
	struct message message = {rules, visit, context, .topic = topic};

	if (!has_any(rules->fields) && !looks_like_json(text)) {
		tell_text(&message, text, PAYLOAD_GAP);
		return;
	}
	message.item = g_string_new_len(topic.bytes, (gssize)topic.length);
	read_json(&message, text);
	g_string_free(message.item, TRUE);
}
