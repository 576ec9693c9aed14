#include "common/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool text_is_digits(struct span text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!g_ascii_isdigit(text.bytes[i]))
			return false;
	return true;
}

struct span text_leaf(const char *path)
{
	const char *dot = strrchr(path, '.');

	if (!dot || !dot[1])
		return span_of(path);
	/* "4. close" is a numbered field, and "Prev. Close" is shortened. */
	bool is_numbered = (dot > path && g_ascii_isdigit(dot[-1])) ||
	                   (dot > path + 1 && g_ascii_isdigit(dot[-2]));

	return span_of(dot[1] != ' ' || is_numbered ? dot + 1 : path);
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

char *text_key(struct span text)
{
	GString *key = g_string_new(NULL);

	for (size_t i = 0; i < text.length; i++)
		if (g_ascii_isalnum(text.bytes[i]) || (unsigned char)text.bytes[i] >= 0x80)
			g_string_append_c(key, g_ascii_tolower(text.bytes[i]));
	return g_string_free(key, FALSE);
}
