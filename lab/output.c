#include "lab/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, GError **error)
{
	return error_set(error, "cannot write %s: %s", quote(path).text, g_strerror(errno));
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool output_check(const char *path, const char *const *inputs, GError **error)
{
	if (!path)
		return true;
	if (g_str_equal(path, "-"))
		return error_set(error, "cannot write \"-\": the results go there; name a file");
	for (; *inputs; inputs++)
		if (is_same_file(path, *inputs))
			return error_set(error,
			                 "writing %s would destroy the trace; name another file",
			                 quote(path).text);
	g_autofree char *folder = g_path_get_dirname(path);

	return access(path, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK) == 0) ||
	       cannot_write(path, error);
}

FILE *output_open(const char *path, GError **error)
{
	FILE *file = fopen(path, "we");

	if (!file)
		cannot_write(path, error);
	return file;
}

bool output_close(FILE *file, const char *path, GError **error)
{
	bool has_failed = ferror(file);

	return (fclose(file) == 0 && !has_failed) || cannot_write(path, error);
}

bool output_save(const char *path, const GString *text, GError **error)
{
	FILE *file = output_open(path, error);

	if (!file)
		return false;
	fwrite(text->str, 1, text->len, file);
	return output_close(file, path, error);
}
