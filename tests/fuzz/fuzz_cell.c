/* Any text is a number, a time or a JSON document, or is refused with a reason. */
#include "formats/json/outline.h"
#include "formats/number.h"
#include "formats/time/date_clues.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_number(struct span text, enum decimal_mark mark)
{
	g_autoptr(GError) error = NULL;
	struct value value;
	struct value scaled;
	struct value one;

	g_assert_true(number_read(&value, text, mark, &error) == !error);
	if (error)
		return;
	scaled = value;
	value_parse(&one, "1.0", 3, NULL);
	g_assert_true(!number_scale(&scaled, &one, NULL) || value_same(&scaled, &value));
}

static void try_time(struct span text, const struct timestamp_style *style)
{
	g_autoptr(GError) error = NULL;
	struct date_clues clues = {0};
	struct timestamp timestamp;

	g_assert_true(timestamp_read(&timestamp, text, style, &error) == !error);
	date_clues_add(&clues, text);
	g_assert_cmpint(date_clues_order(&clues), <=, DATES_AMBIGUOUS);
}

static void try_json(struct span text)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(json_object) document = NULL;
	json_object *found;

	g_assert_true(json_read(text, &document, &error) == !error);
	if (outline_pick(document, "a.0", &found))
		try_number(json_text(found), DECIMAL_POINT);
}

/* The first byte stands for the user's options. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size == 0)
		return 0;
	struct span text = {(const char *)data + 1, size - 1};

	try_number(text, data[0] % 3);
	try_time(text, &(struct timestamp_style){data[0] % 6, data[0] / 6 % 10, data[0] / 60 * 2U});
	try_json(text);
	return 0;
}
