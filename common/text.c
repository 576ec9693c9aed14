#include "common/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool text_is_digits(struct span text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!g_ascii_isdigit(text.bytes[i]))
			return false;
	return true;
}

struct span text_without_bom(struct span text)
{
	struct span mark = span_of(BYTE_ORDER_MARK);

	return span_starts_with(text, mark) ? span_after(text, mark.length) : text;
}

struct span text_without_padding(struct span text)
{
	while (text.length > 0 &&
	       (!text.bytes[text.length - 1] || g_ascii_isspace(text.bytes[text.length - 1])))
		text.length--;
	return text_trim(text_without_bom(text));
}

void text_rewind(FILE *file)
{
	char start[sizeof(BYTE_ORDER_MARK)] = "";

	if (fseek(file, 0, SEEK_SET) == 0 &&
	    (!fgets(start, sizeof(start), file) || strcmp(start, BYTE_ORDER_MARK) != 0))
		fseek(file, 0, SEEK_SET);
}

unsigned text_one_of(struct span text, const char *words)
{
	for (unsigned place = 1; *words; place++) {
		const char *end = strchrnul(words, '|');

		if ((size_t)(end - words) == text.length &&
		    !g_ascii_strncasecmp(words, text.bytes, text.length))
			return place;
		words = end + (*end == '|');
	}
	return 0;
}
