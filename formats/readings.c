#include "formats/readings.h"

#include "common/text.h"
#include "formats/csv/snapshot.h"
#include "formats/headers.h"
#include "formats/json/error_report.h"
#include "formats/json/outline.h"

enum { MOST_READINGS = 1000000 };

struct walk {
	struct selection selection; /* the user's, and what a table adds to it */
	GString *path;
	GHashTable *readings;
	GError *error;
};

static void reading_free(void *reading)
{
	g_free(((struct reading *)reading)->fault);
	g_free(reading);
}

static GHashTable *readings_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, reading_free);
}

/* Finds the key that the user chose, or else the best of the usual ones. NULL if there is none. */
static const char *find_key(json_object *record, const char *chosen, const char *usual)
{
	const char *best = NULL;
	unsigned best_place = UINT_MAX;
	struct json_object_iter each;

	if (!json_object_is_type(record, json_type_object))
		return NULL;
	json_object_object_foreachC(record, each)
	{
		unsigned place = chosen ? !g_ascii_strcasecmp(each.key, chosen)
		                        : text_one_of(span_of(each.key), usual);

		if (place && place < best_place && !json_is_container(each.val)) {
			best = each.key;
			best_place = place;
		}
	}
	return best;
}

static struct reading read_leaf(json_object *leaf, enum decimal_mark mark)
{
	bool is_text = json_object_is_type(leaf, json_type_string);
	g_autoptr(GError) fault = NULL;
	struct reading reading = {0};

	if (!number_require(&reading.value, json_text(leaf), is_text ? mark : DECIMAL_POINT,
	                    &fault))
		reading.fault = g_strdup(fault->message);
	return reading;
}

/* Text that is not a number is skipped, unless a number was expected in its place. */
static void take_leaf(struct walk *walk, json_object *leaf, bool is_expected)
{
	struct reading reading = read_leaf(leaf, walk->selection.decimal);
	const char *name = walk->path->str;

	if (reading.fault && !is_expected) {
		g_free(reading.fault);
		return;
	}
	if (g_hash_table_contains(walk->readings, name)) {
		g_free(reading.fault);
		reading = (struct reading){
			value_nan, g_strdup_printf("two records are named %s; pass --item with a "
		                                   "key or column that tells them apart",
		                                   quote(name).text)};
	}
	g_hash_table_insert(walk->readings, g_strdup(name), g_memdup2(&reading, sizeof(reading)));
	if (g_hash_table_size(walk->readings) > MOST_READINGS)
		error_set(&walk->error, "the answer has more numbers than the limit of %d",
		          MOST_READINGS);
}

static void take(struct walk *walk, json_object *object, const char *naming_key);

static void take_under(struct walk *walk, struct span step, json_object *object,
                       const char *naming_key)
{
	size_t length = walk->path->len;

	if (walk->error)
		return;
	if (length > 0)
		g_string_append_c(walk->path, '.');
	/* One byte past the limit is enough to have a long name refused later. */
	g_string_append_len(walk->path, step.bytes, (gssize)MIN(step.length, NAME_MAX_LENGTH + 1));
	g_string_truncate(walk->path, NAME_MAX_LENGTH + 1);
	take(walk, outline_open(object, &walk->error), naming_key);
	outline_close(object);
	g_string_truncate(walk->path, length);
}

static void take_element(struct walk *walk, json_object *stub, size_t index)
{
	if (walk->error)
		return;
	json_object *element = outline_open(stub, &walk->error);
	const char *key = find_key(element, walk->selection.item, RECORD_NAME_KEYS);
	struct span name = json_text(key ? json_object_object_get(element, key) : NULL);
	char place[24];

	g_snprintf(place, sizeof(place), "%zu", index);
	take_under(walk, name.length > 0 ? name : span_of(place), element, key);
	outline_close(stub);
}

static void take_members(struct walk *walk, json_object *record, const char *naming_key)
{
	const char *chosen = walk->selection.value;
	const char *value_key =
		chosen || naming_key ? find_key(record, chosen, RECORD_VALUE_KEYS) : NULL;
	struct json_object_iter each;

	if (value_key && walk->path->len > 0) {
		/* A row with neither a name nor a number, such as one of units, is no record. */
		take_leaf(walk, json_object_object_get(record, value_key),
		          !naming_key ||
		                  json_text(json_object_object_get(record, naming_key)).length > 0);
		return;
	}
	json_object_object_foreachC(record, each)
	{
		if (each.key != naming_key &&
		    (!chosen || each.key == value_key || json_is_container(each.val)))
			take_under(walk, span_of(each.key), each.val, NULL);
	}
}

static void take(struct walk *walk, json_object *object, const char *naming_key)
{
	if (json_object_is_type(object, json_type_object))
		take_members(walk, object, naming_key);
	else if (json_object_is_type(object, json_type_array))
		for (size_t i = 0; i < json_object_array_length(object); i++)
			take_element(walk, json_object_array_get_idx(object, i), i);
	else
		take_leaf(walk, object, false);
}

/*
 * The names from a single record do not start with its index. Many objects have an id without being
 * records, so one outside an array is named by it only if the user asks, or if it also has a value.
 */
static void take_document(struct walk *walk, json_object *document)
{
	const struct selection *selection = &walk->selection;
	bool is_wrapped = json_object_is_type(document, json_type_array) &&
	                  json_object_array_length(document) == 1;
	json_object *lone = outline_open(
		is_wrapped ? json_object_array_get_idx(document, 0) : document, &walk->error);

	if (find_key(lone, selection->item, RECORD_NAME_KEYS) &&
	    (is_wrapped || selection->item || find_key(lone, selection->value, RECORD_VALUE_KEYS)))
		take_element(walk, lone, 0);
	else
		take(walk, lone, NULL);
}

/* A field is a path into the document, or else one of the names that take_document() made. */
static struct reading *pick_field(json_object *document, GHashTable *named, const char *field,
                                  enum decimal_mark mark)
{
	struct reading *reading = g_new(struct reading, 1);
	const struct reading *found = g_hash_table_lookup(named, field);
	json_object *leaf;

	if (outline_pick(document, field, &leaf) && !json_is_container(leaf))
		*reading = read_leaf(leaf, mark);
	else if (found)
		*reading = (struct reading){found->value, g_strdup(found->fault)};
	else
		*reading = (struct reading){
			value_nan, g_strdup_printf("no number is at %s", quote(field).text)};
	return reading;
}

static GHashTable *pick_fields(json_object *document, GHashTable *named,
                               const struct selection *selection)
{
	GHashTable *picked = readings_new();

	for (const char *const *field = selection->fields; *field; field++) {
		const char *equals = strchrnul(*field, '=');

		g_hash_table_insert(picked, g_strndup(*field, (size_t)(equals - *field)),
		                    pick_field(document, named, *equals ? equals + 1 : *field,
		                               selection->decimal));
	}
	return picked;
}

/* Fails if no reading is a number, and gives the fault of one of them as the cause. */
static bool check_some_number(GHashTable *readings, struct span body, GError **error)
{
	const struct reading *reading = NULL;
	GHashTableIter each;

	g_hash_table_iter_init(&each, readings);
	while (g_hash_table_iter_next(&each, NULL, (gpointer *)&reading))
		if (!reading->fault)
			return true;
	return error_set(error, "%s; the answer is %s",
	                 reading ? reading->fault : "no number is found", quote_span(body).text);
}

/* Whether a field is a path into the row, like "3.price". */
static bool is_picked(const struct selection *selection, size_t index)
{
	for (const char *const *field = selection->fields; field && *field; field++) {
		const char *equals = strchr(*field, '=');

		if (g_ascii_strtoull(equals ? equals + 1 : *field, NULL, 10) == index)
			return true;
	}
	return false;
}

static bool has_fields(const struct selection *selection)
{
	return selection->fields && *selection->fields;
}

/* Fills in the columns and the decimal mark from the table, where the user gave none. */
static void select_for_table(struct selection *selection, const struct snapshot *snapshot)
{
	if (snapshot->has_pairs && !selection->item && !selection->value) {
		selection->item = "1";
		selection->value = "2";
	}
	if (!selection->decimal && snapshot->has_decimal_comma)
		selection->decimal = DECIMAL_COMMA;
}

/*
 * Takes each row as an element of an array, and returns that array. To save memory, it has only
 * the first row and those that fields pick. A row is taken only once the next has been read,
 * because the only row of a table gets no index in its names, and a closing total is left out.
 */
static json_object *take_table(struct walk *walk, struct snapshot *snapshot)
{
	json_object *records = json_object_new_array();
	g_autoptr(json_object) last = NULL;
	size_t count = 0;

	select_for_table(&walk->selection, snapshot);
	for (json_object *next; !walk->error && (next = snapshot_next(snapshot, &walk->error));) {
		if (last)
			take_element(walk, last, count - 1);
		if (is_picked(&walk->selection, count) || count == 0)
			json_object_array_put_idx(records, count, json_object_get(next));
		json_object_put(last);
		last = next;
		count++;
	}
	if (count == 1 && !walk->error)
		take_document(walk, records);
	else if (last && (!snapshot->is_at_total || has_fields(&walk->selection)))
		take_element(walk, last, count - 1);
	return records;
}

/* Returns the body as JSON: CSV becomes an array of objects, and one bare line a string. */
static json_object *take_body(struct walk *walk, struct span body)
{
	json_object *document = NULL;
	struct snapshot *snapshot;

	body = text_without_padding(body);
	if (body.length > 0 && (body.bytes[0] == '{' || body.bytes[0] == '[')) {
		outline_read(body, &document, &walk->error);
	} else if (body.length > 0 && body.bytes[0] == '<') {
		error_set(&walk->error, "the answer is a web page or XML, and not JSON or CSV");
	} else if ((snapshot = snapshot_open(body, "the answer"))) {
		document = take_table(walk, snapshot);
		snapshot_free(snapshot);
		return document;
	} else {
		document = json_string_of(body);
	}
	if (!walk->error)
		take_document(walk, document);
	return document;
}

GHashTable *readings_parse(struct span body, const struct selection *selection, GHashTable *last,
                           long *status, GError **error)
{
	g_autoptr(GString) path = g_string_new("");
	g_autoptr(GHashTable) all = readings_new();
	struct walk walk = {*selection, path, all, NULL};
	g_autoptr(json_object) document = take_body(&walk, body);

	*status = 0;
	if (walk.error) {
		g_propagate_error(error, walk.error);
		return NULL;
	}
	g_autoptr(GHashTable) readings = has_fields(selection)
	                                         ? pick_fields(document, all, &walk.selection)
	                                         : g_hash_table_ref(all);

	/* The user may well want a field such as "code". */
	if (has_fields(selection) && check_some_number(readings, body, NULL))
		return g_steal_pointer(&readings);
	if (error_report_recognize(document, all, last, status)) {
		error_set(error, "the answer reports an error: %s", quote_span(body).text);
		return NULL;
	}
	return check_some_number(readings, body, error) ? g_steal_pointer(&readings) : NULL;
}
