#include "cli/token.h"

#include "common/text.h"
#include "net/io/limits.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Reads only the start of the file, since the path may name an endless one, such as /dev/zero. */
static GString *read_start(const char *path, const char *what, GError **error)
{
	char text[2 * MAX_TOKEN_LENGTH];
	FILE *file = fopen(path, "re");
	size_t length = file ? fread(text, 1, sizeof(text), file) : 0;
	bool is_read = file && !ferror(file);

	if (!is_read)
		error_set(error, "cannot read the %s in %s: %s", what, quote(path).text,
		          g_strerror(errno));
	if (file)
		fclose(file);
	return is_read ? g_string_new_len(text, (gssize)length) : NULL;
}

/* The text without the spaces and byte order mark that editors add. Empty if it has a NUL. */
static const char *content_of(GString *text)
{
	if (strlen(text->str) != text->len)
		return "";
	return g_strstrip((char *)text_without_bom(span_of(text->str)).bytes);
}

bool token_read(const char *path, const char *variable, char **token, GError **error)
{
	*token = NULL;
	if (!path && !g_getenv(variable))
		return true;
	g_autoptr(GString) text =
		path ? read_start(path, "token", error) : g_string_new(g_getenv(variable));

	if (!text)
		return false;
	const char *line = content_of(text);

	if (!*line || strlen(line) > MAX_TOKEN_LENGTH || strpbrk(line, "\r\n"))
		return error_set(
			error,
			"%s must hold a token: one line of UTF-8, of 1 to %d bytes, such as "
			"`openssl rand -hex 16` prints",
			path ? quote(path).text : variable, MAX_TOKEN_LENGTH);
	*token = g_strdup(line);
	return true;
}

struct token_key *token_read_key(const char *path, enum key_use use, GError **error)
{
	g_autoptr(GString) text = read_start(path, "key", error);

	if (!text)
		return NULL;
	struct token_key *key = token_key_new(content_of(text), use, error);

	if (!key)
		g_prefix_error(error, "cannot use the key in %s: ", quote(path).text);
	return key;
}
