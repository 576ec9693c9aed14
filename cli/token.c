#include "cli/token.h"

#include "net/io/limits.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Reads only the start of the file, since the path may name an endless one, such as /dev/zero. */
static GString *read_start(const char *path, GError **error)
{
	char text[2 * MAX_TOKEN_LENGTH];
	FILE *file = fopen(path, "re");
	size_t length = file ? fread(text, 1, sizeof(text), file) : 0;
	bool is_read = file && !ferror(file);

	if (!is_read)
		error_set(error, "cannot read the token in %s: %s", quote(path).text,
		          g_strerror(errno));
	if (file)
		fclose(file);
	return is_read ? g_string_new_len(text, (gssize)length) : NULL;
}

bool token_read(const char *path, const char *variable, char **token, GError **error)
{
	*token = NULL;
	if (!path && !g_getenv(variable))
		return true;
	g_autoptr(GString) text = path ? read_start(path, error) : g_string_new(g_getenv(variable));

	if (!text)
		return false;
	bool is_text = strlen(text->str) == text->len;
	size_t mark = g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	const char *line = g_strstrip(text->str + mark);

	if (!is_text || !*line || strlen(line) > MAX_TOKEN_LENGTH || strpbrk(line, "\r\n"))
		return error_set(
			error,
			"%s must hold a token: one line of UTF-8, of 1 to %d bytes, such as "
			"`openssl rand -hex 16` prints",
			path ? quote(path).text : variable, MAX_TOKEN_LENGTH);
	*token = g_strdup(line);
	return true;
}
