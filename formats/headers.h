/* What the headers in people's files mean. A rank of 0 is no match. */
#pragma once

#include "formats/time/timestamp.h"

/* In a snapshot, the keys or columns that name a record and that hold its value, the best first. */
#define RECORD_NAME_KEYS "item|symbol|ticker|sensor|name|id"
#define RECORD_VALUE_KEYS "value|price"

/* The labels of a row that sums up the others. */
#define TOTAL_LABELS "total|totals|total:|grand total|sum|summe|gesamt|average|mean|min|max|count"

enum time_name { TIME_NAME_NONE, TIME_NAME_LETTER, TIME_NAME_PARTLY, TIME_NAME_EXACT };

enum time_part {
	PART_YEAR,
	PART_MONTH,
	PART_DAY,
	PART_DAY_OF_YEAR,
	PART_HOUR, /* or the whole time of day */
	PART_MINUTE,
	PART_SECOND,
	PART_MILLISECOND,
	TIME_PARTS
};

/* What follows the last dot in a path like "data.price". */
struct span header_leaf(const char *path);

/* What headers are compared by: letters and digits in lower case. The caller frees it. */
char *header_key(struct span text);

/* Whether the cells are "time", "item" and "value", in any order and letter case. */
bool header_is_normal(const struct span *cells, size_t count);

enum time_name header_time_rank(const char *header);
/* "mm" is both the month and the minute. */
bool header_is_part(const char *header, enum time_part part);
bool header_is_zone(const char *header);
/* As in "Time (ms)". */
enum time_unit header_time_unit(const char *header);

enum value_name {
	VALUE_NAME_NONE,
	VALUE_NAME_CLOSE,
	VALUE_NAME_ADJUSTED,
	VALUE_NAME_PRICE,
	VALUE_NAME_BID,
	VALUE_NAME_LAST,
	VALUE_NAME_PLAIN, /* "value" */
};

enum value_name header_value_rank(const char *header);
/* Whether it names a kind of number, like "Open" or "value", rather than a series. */
bool header_is_generic(const char *header);

enum item_name {
	ITEM_NAME_NONE,
	ITEM_NAME_WHOLE, /* "symbol" */
	ITEM_NAME_WHAT,  /* "metric" */
	ITEM_NAME_WHERE, /* "device" */
	ITEM_NAME_VAGUE, /* "id" */
};

enum item_name header_item_rank(const char *header);

/* Compares letters and digits only, less what is in brackets, to words with "|" between. */
bool header_is(const char *header, const char *words);
/* The same, but also tries the last step of a path, as in "data.price" or "4. close". */
bool header_ends_in(const char *header, const char *words);
/* Where one of the words stands in a header like "AAPL.Close" or "closeTime"; or no bytes. */
struct span header_find_word(const char *header, const char *words);
