#include "formats/json/error_report.h"

#include "common/text.h"
#include "formats/headers.h"
#include "formats/json/outline.h"

/* Keys are compared by their letters and digits, so "errorcode" is "error_code" too. */
#define ERROR_KEYS "error|errors|err|fault|exception"
#define CODE_KEYS "code|cod|status|statuscode|errorcode|errcode|errno|retcode|resultcode|error"
#define MESSAGE_KEYS                                                                            \
	"message|msg|errormessage|errormsg|errmsg|retmsg|reason|detail|description|title|note|" \
	"info"
#define VERDICT_KEYS "status|stat|s|result|response|type"
#define SUCCESS_KEYS "success|ok"
#define BOOKKEEPING_KEYS                                                                           \
	"id|requestid|time|timestamp|ts|servertime|elapsed|took|retryafter|retry|limit|remaining|" \
	"reset|count|creditcount|version|apiversion|jsonrpc"

/* The signs of failure in a document. */
struct signs {
	bool has_verdict; /* "status": "error", or "success": false */
	bool has_error;   /* "error": "no such key" */
	bool has_message;
	long code; /* a code that does not mean success, or 0 */
};

static bool is_filled(json_object *value)
{
	if (json_object_is_type(value, json_type_object))
		return json_object_object_length(value) > 0;
	if (json_object_is_type(value, json_type_array))
		return json_object_array_length(value) > 0;
	return json_object_is_type(value, json_type_string) && json_text(value).length > 0 &&
	       !text_one_of(json_text(value), "0|none|ok|no error|false|null");
}

/* A small "status" is more likely the state of a door or a switch. */
static bool is_error_code(const char *key, long code)
{
	return code != 0 && code / 100 != 2 && header_is(key, CODE_KEYS) &&
	       !(code > 0 && code < 100 && header_is(key, "status"));
}

static void read_member(struct signs *signs, const char *key, json_object *value)
{
	struct span text = json_is_container(value) ? span_of("") : json_text(value);
	long code = strtol(text.bytes, NULL, 10);

	/* Of several codes, one that could be an HTTP client error says the most. */
	if (is_error_code(key, code) && signs->code / 100 != 4)
		signs->code = code;
	signs->has_verdict |=
		(text_one_of(text, "error|fail|failed|failure") && header_is(key, VERDICT_KEYS)) ||
		(text_one_of(text, "false") && header_is(key, SUCCESS_KEYS)) ||
		(text_one_of(text, "true") && header_is(key, ERROR_KEYS));
	signs->has_error |= is_filled(value) && header_is(key, ERROR_KEYS);
	signs->has_message |= is_filled(value) && header_is(key, MESSAGE_KEYS);
}

/* The code and the message may be one level down, as in {"error": {"code": 429}}. */
static void read_signs(struct signs *signs, json_object *object, bool is_top)
{
	struct json_object_iter each;

	if (!json_object_is_type(object, json_type_object))
		return;
	json_object_object_foreachC(object, each)
	{
		read_member(signs, each.key, each.val);
		if (is_top && json_is_container(each.val) &&
		    header_is(each.key, ERROR_KEYS "|status|meta"))
			read_signs(signs, outline_open(each.val, NULL), false);
	}
}

/* Whether the number is about the request itself. */
static bool is_bookkeeping(const char *name)
{
	g_autofree char *first = g_strndup(name, strcspn(name, "."));

	return header_is(first, ERROR_KEYS "|meta") ||
	       header_is(header_leaf(name).bytes, CODE_KEYS "|" SUCCESS_KEYS "|" BOOKKEEPING_KEYS);
}

/* Whether any of the names is a reading, and is also in `among` unless that is NULL. */
static bool has_reading(GHashTable *names, GHashTable *among)
{
	GHashTableIter each;
	char *name;

	g_hash_table_iter_init(&each, names);
	while (g_hash_table_iter_next(&each, (gpointer *)&name, NULL))
		if ((!among || g_hash_table_contains(among, name)) && !is_bookkeeping(name))
			return true;
	return false;
}

static bool is_report(const struct signs *signs, GHashTable *names, bool has_lost_readings)
{
	bool is_explained = signs->has_error || (signs->code && signs->has_message);

	if (signs->has_verdict && (signs->code || signs->has_message || signs->has_error))
		return true;
	if (has_reading(names, NULL))
		return has_lost_readings && (is_explained || signs->has_verdict);
	return is_explained ||
	       (has_lost_readings && (signs->has_verdict || g_hash_table_size(names) > 0));
}

bool error_report_recognize(json_object *document, GHashTable *names, GHashTable *last_names,
                            long *status)
{
	bool had_readings = last_names && has_reading(last_names, NULL);
	struct signs signs = {0};

	if (had_readings && has_reading(names, last_names))
		return false;
	read_signs(&signs, document, true);
	if (!is_report(&signs, names, had_readings))
		return false;
	if (signs.code >= 400 && signs.code < 600)
		*status = signs.code;
	return true;
}
