#include "formats/number.h"

#include "common/text.h"

#include <arpa/inet.h>

enum { LONGEST_NUMBER = 2 * VALUE_MAX_LENGTH, LONGEST_UNIT = 12 };

static const char missing_words[] =
	"null|none|nil|na|n/a|n.a.|nd|#n/a|#n/a n/a|#na|<na>|\\n|-|--|---|–|—|.|..|...|:|?|missing|"
	"mm|n/e|n.d.|***|****|*****|"
	"undefined|unknown|unavailable|no data|#value!|#div/0!|#num!|#ref!|#null!|#name?";
static const char currency_codes[] = "us|r|a|c|hk|nz|usd|eur|gbp|chf|jpy|cad|aud|inr|rs|kr";
/* The units that may touch the digits, as in "5kW". Other letters there are probably a typo. */
static const char attached_units[] =
	"v|mv|a|ma|w|kw|wh|kwh|c|f|pa|hpa|kpa|bar|mbar|psi|ppm|hz|rpm|s|ms|mm|cm|km|g|kg|db|dbm|lx";

/* A number taken apart. */
struct written {
	bool is_negative;
	struct span digits; /* with their marks */
	struct span exponent;
	struct span unit;
};

static gunichar first_character(const char *at, const char *end)
{
	return at < end ? g_utf8_get_char_validated(at, end - at) : 0;
}

static bool is_minus(gunichar character)
{
	return character == '-' || character == U'−' || character == U'–';
}

static bool is_currency(gunichar character)
{
	return g_unichar_type(character) == G_UNICODE_CURRENCY_SYMBOL;
}

static bool is_group_separator(gunichar character)
{
	return character == '\'' || character == U'’' || g_unichar_isspace(character);
}

/* Passes over signs, currencies and spaces. */
static const char *skip_signs_and_currency(const char *at, const char *end, unsigned *minuses)
{
	for (;;) {
		gunichar character = first_character(at, end);
		const char *word = at;

		while (word < end && g_ascii_isalpha(*word))
			word++;
		gunichar after = first_character(word, end);

		/* "EUR1" is an identifier, and not an amount of money. */
		if (word > at &&
		    (word - at == 3 ? !g_unichar_isdigit(after) : is_currency(after)) &&
		    text_one_of(span_between(at, word), currency_codes)) {
			at = word;
		} else if (is_minus(character) || is_currency(character) ||
		           g_unichar_isspace(character)) {
			*minuses += is_minus(character);
			at = g_utf8_next_char(at);
		} else {
			return at;
		}
	}
}

static const char *skip_digits_and_marks(const char *at, const char *end)
{
	const char *start = at;

	while (at < end) {
		const char *next = g_utf8_next_char(at);
		bool joins = at > start && is_group_separator(first_character(at, end)) &&
		             next < end && g_ascii_isdigit(*next);

		if (!joins && !g_ascii_isdigit(*at) && *at != '.' && *at != ',')
			break;
		at = next;
	}
	return at;
}

static const char *skip_exponent(const char *at, const char *end)
{
	if (end - at < 2 || g_ascii_tolower(*at) != 'e')
		return at;
	const char *digits = at + 1 + (at[1] == '-' || at[1] == '+');
	const char *stop = digits;

	while (stop < end && g_ascii_isdigit(*stop))
		stop++;
	return stop > digits ? stop : at;
}

static bool is_unit(struct span unit, bool is_attached)
{
	gunichar first = first_character(unit.bytes, unit.bytes + unit.length);

	for (size_t i = 0; i < unit.length; i++)
		if (g_ascii_isdigit(unit.bytes[i]) || strchr(" \t,;|", unit.bytes[i]))
			return false;
	if (unit.length == 0 || first == '%' || first == U'°' || first == U'℃')
		return unit.length <= LONGEST_UNIT;
	if (is_attached)
		return text_one_of(unit, attached_units);
	return g_unichar_isalpha(first) && unit.length <= LONGEST_UNIT;
}

static bool take_apart(struct span text, struct written *written)
{
	const char *at = text.bytes;
	const char *end = at + text.length;
	unsigned minuses = 0;

	at = skip_signs_and_currency(at + (*at == '+' || *at == '\''), end, &minuses);
	if (at < end && *at == '(' && end[-1] == ')') {
		minuses++;
		at = skip_signs_and_currency(at + 1, --end, &minuses);
	}
	const char *exponent = skip_digits_and_marks(at, end);
	const char *after = skip_exponent(exponent, end);

	written->digits = span_between(at, exponent);
	written->exponent = span_between(exponent, after);
	if (end - exponent == 1 && *after && strchr("kKMB", *after))
		written->exponent = span_of(*after == 'B' ? "e9" : *after == 'M' ? "e6" : "e3");
	const char *unit = skip_signs_and_currency(after + (written->exponent.bytes != exponent),
	                                           end, &minuses);

	written->unit = span_between(unit, end);
	written->is_negative = minuses == 1;
	return minuses <= 1 && is_unit(written->unit, unit == after);
}

static bool could_be_thousands(struct span digits, const char *mark)
{
	return digits.bytes + digits.length - mark == 4 && mark > digits.bytes &&
	       mark - digits.bytes <= 3 && digits.bytes[0] != '0';
}

static void find_mark(const struct written *written, struct number_form *form)
{
	struct span digits = written->digits;
	const char *point = memrchr(digits.bytes, '.', digits.length);
	const char *comma = memrchr(digits.bytes, ',', digits.length);
	const char *last = !point || (comma && comma > point) ? comma : point;

	if (!last)
		return;
	bool repeats = memchr(digits.bytes, *last, digits.length) != last;

	form->mark = (last == point) != repeats ? DECIMAL_POINT : DECIMAL_COMMA;
	form->is_ambiguous = !repeats && !(point && comma) && written->exponent.length == 0 &&
	                     could_be_thousands(digits, last);
}

/*
 * Copies the number without its thousands separators. Returns NULL unless the groups have three
 * digits, or two before the last as in India.
 */
static char *copy_ungrouped(char *out, struct span digits, char mark)
{
	const char *at = digits.bytes;
	const char *end = at + digits.length;
	size_t run = 0;
	bool is_grouped = false;

	for (; at < end && *at != mark; at = g_utf8_next_char(at)) {
		if (g_ascii_isdigit(*at)) {
			*out++ = *at;
			run++;
			continue;
		}
		if (run > 3 || run < (is_grouped ? 2U : 1U) || digits.bytes[0] == '0' ||
		    (is_grouped && run == 2 && *at != ','))
			return NULL;
		is_grouped = true;
		run = 0;
	}
	if (is_grouped && run != 3)
		return NULL;
	if (at == end)
		return out;
	*out++ = '.';
	return mempcpy(out, at + 1, (size_t)(end - at - 1));
}

static bool read_written(struct value *value, struct number_form *form, struct span text,
                         enum decimal_mark mark)
{
	struct written written;
	char plain[LONGEST_NUMBER + sizeof("-e9")] = "-";

	if (text.length > LONGEST_NUMBER || !take_apart(text, &written))
		return false;
	find_mark(&written, form);
	form->unit = written.unit;
	char *end = copy_ungrouped(plain + written.is_negative, written.digits,
	                           (mark ? mark : form->mark) == DECIMAL_COMMA ? ',' : '.');

	if (!end)
		return false;
	end = mempcpy(end, written.exponent.bytes, written.exponent.length);
	return value_parse(value, plain, (size_t)(end - plain), NULL);
}

static bool read_word(struct value *value, struct span text)
{
	unsigned state = text_one_of(text, "off|on|false|true");

	if (state)
		return value_parse(value, state % 2 ? "0" : "1", 1, NULL);
	*value = (struct value){0};
	return text.length == 0 || text_one_of(text, missing_words);
}

static void examine_plain(struct number_form *form, struct span text)
{
	size_t sign = !g_ascii_isdigit(text.bytes[0]) && text.bytes[0] != '.';
	const char *point = memchr(text.bytes, '.', text.length);

	form->mark = point ? DECIMAL_POINT : DECIMAL_UNKNOWN;
	form->is_ambiguous =
		point && could_be_thousands(
				 span_between(text.bytes + sign, text.bytes + text.length), point);
}

bool number_examine(struct value *value, struct number_form *form, struct span text,
                    enum decimal_mark mark, GError **error)
{
	*form = (struct number_form){.unit = {"", 0}};
	text = text_trim(text);
	if (value_parse(value, text.bytes, text.length, NULL)) {
		examine_plain(form, text);
		if (mark != DECIMAL_COMMA || !form->mark)
			return true;
	}
	if (read_word(value, text) || read_written(value, form, text, mark))
		return true;
	if (mark && form->mark && form->mark != mark)
		return error_set(error, "%s is not a number with a decimal %s",
		                 quote_span(text).text, mark == DECIMAL_COMMA ? "comma" : "point");
	/* The text is parsed again only to get the error message. */
	value_parse(value, text.bytes, text.length, error);
	return false;
}

enum decimal_mark number_proven_mark(struct span text)
{
	struct number_form form;
	struct value value;
	bool is_number = number_examine(&value, &form, text, DECIMAL_UNKNOWN, NULL);

	return is_number && !form.is_ambiguous ? form.mark : DECIMAL_UNKNOWN;
}

bool number_read(struct value *value, struct span text, enum decimal_mark mark, GError **error)
{
	struct number_form form;

	if (!number_examine(value, &form, text, mark, error))
		return false;
	if (!mark && form.is_ambiguous && form.mark == DECIMAL_COMMA)
		return error_set(error, "the comma in %s could mark decimals or thousands",
		                 quote_span(text).text);
	if (form.unit.length > 0 && !text_one_of(form.unit, "%"))
		return error_set(error, "%s has more in it than a number", quote_span(text).text);
	return true;
}

/* The dots in 192.168.100.200 could be mistaken for thousands separators. */
static bool is_ip_address(struct span text)
{
	char address[INET_ADDRSTRLEN] = "";

	return text.length < sizeof(address) &&
	       inet_pton(AF_INET, memcpy(address, text.bytes, text.length), &(struct in_addr){0}) ==
	               1;
}

bool number_require(struct value *value, struct span text, enum decimal_mark mark, GError **error)
{
	bool is_read = number_read(value, text, mark, error);

	if (is_read && value->kind != VALUE_ABSENT && !is_ip_address(text))
		return true;
	*value = value_nan;
	return is_read && error_set(error, "%s is not a number", quote_span(text).text);
}
