#include "traces/files/input.h"

#include "common/http_client.h"
#include "common/scratch.h"
#include "common/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define NOT_DATA "(^|/)(__MACOSX/|\\.[^./]|readme|licen[cs]e)|\\.(md|pdf|html?)$"

enum { CHUNK = 1 << 16, MOST_NESTING = 2 };

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

struct unpacking {
	const struct trace_settings *settings;
	input_visitor *visit;
	void *context;
	unsigned depth;
};

static bool error_in(const char *name, GError **error)
{
	g_prefix_error(error, "%s: ", name);
	return false;
}

/* A name that is safe to print: in quotes only if it has to be. */
static char *display_name(const char *name)
{
	return g_strdup(name_check(span_of(name), NULL) ? name : quote(name).text);
}

static char *stem_of(const char *path)
{
	char *stem = g_path_get_basename(path);
	char *dot = strrchr(stem, '.');

	if (dot && text_one_of(span_of(dot), ".gz|.bz2|.xz|.zst")) {
		*dot = '\0';
		dot = strrchr(stem, '.');
	}
	if (dot && dot > stem)
		*dot = '\0';
	return stem;
}

/* Copies the rest of a file, which becomes UTF-8 if an `encoding` is given. */
static FILE *copy_stream(FILE *from, const char *encoding, GError **error)
{
	g_autoptr(GIOChannel) channel = g_io_channel_unix_new(fileno(from));
	g_autoptr(FILE) copy = scratch_new(error);
	GIOStatus status =
		copy ? g_io_channel_set_encoding(channel, encoding, error) : G_IO_STATUS_ERROR;
	char chunk[CHUNK];
	size_t length;

	g_io_channel_set_buffer_size(channel, CHUNK);
	while (status == G_IO_STATUS_NORMAL || status == G_IO_STATUS_AGAIN) {
		status = g_io_channel_read_chars(channel, chunk, sizeof(chunk), &length, error);
		if (status == G_IO_STATUS_NORMAL && !scratch_write(copy, chunk, length, error))
			return NULL;
	}
	return status == G_IO_STATUS_EOF && scratch_finish(copy, error) ? g_steal_pointer(&copy)
	                                                                : NULL;
}

static bool visit_text(struct unpacking *unpacking, FILE **file, const char *name, const char *path,
                       GError **error)
{
	g_autofree char *stem = stem_of(path);
	const char *encoding = unpacking->settings->encoding;
	uint16_t start[2] = {0};

	/* A byte order mark states the encoding. In UTF-32, a zero follows the same two bytes. */
	if (pread(fileno(*file), start, sizeof(start), 0) > 0 && start[1] &&
	    (start[0] == 0xfeff || start[0] == 0xfffe))
		encoding = "UTF-16";
	if (fseek(*file, 0, SEEK_SET) || lseek(fileno(*file), 0, SEEK_SET))
		return error_set(error, "%s: %s", name, g_strerror(errno));
	FILE *text = encoding ? copy_stream(*file, encoding, error) : g_steal_pointer(file);

	if (!text)
		g_prefix_error(error, "%s: cannot read it as %s; pass the right --encoding: ", name,
		               quote(encoding).text);
	return text &&
	       unpacking->visit(unpacking->context, (struct input){text, name, stem}, error);
}

static bool fail_to_unpack(struct archive *archive, GError **error)
{
	const char *cause = archive_error_string(archive);

	return error_set(error, "cannot unpack it: %s",
	                 cause ? quote(cause).text : "it is damaged");
}

static FILE *extract(struct archive *archive, GError **error)
{
	g_autoptr(FILE) member = scratch_new(error);
	char chunk[CHUNK];

	for (la_ssize_t length; member && (length = archive_read_data(archive, chunk, CHUNK));)
		if (length < 0 ? !fail_to_unpack(archive, error)
		               : !scratch_write(member, chunk, (size_t)length, error))
			return NULL;
	return member && scratch_finish(member, error) ? g_steal_pointer(&member) : NULL;
}

static bool unpack(struct unpacking *unpacking, FILE **file, const char *name, const char *path,
                   GError **error);

/* A file that is only compressed has a single member, which keeps the name of the file. */
static bool unpack_member(struct unpacking *unpacking, struct archive *archive,
                          struct archive_entry *entry, const char *outer_name,
                          const char *outer_path, GError **error)
{
	bool is_alone = archive_format(archive) == ARCHIVE_FORMAT_RAW;
	const char *path = is_alone ? outer_path : archive_entry_pathname(entry);

	if (!path)
		return error_set(error, "%s: a member's name cannot be read; unpack it first",
		                 outer_name);
	g_autofree char *inner_name = display_name(path);
	g_autofree char *name = g_strconcat(outer_name, is_alone ? NULL : "/", inner_name, NULL);

	if (text_one_of(span_of(path), "[Content_Types].xml|mimetype") ||
	    g_str_has_prefix(path, "xl/") || g_str_has_prefix(path, "docProps/"))
		return error_set(error, "%s: this is a workbook; save its sheet as CSV",
		                 outer_name);
	if (archive_entry_filetype(entry) == AE_IFDIR)
		return true;
	if (!is_alone &&
	    (archive_entry_filetype(entry) != AE_IFREG ||
	     g_regex_match_simple(NOT_DATA, path, G_REGEX_CASELESS | G_REGEX_RAW, 0))) {
		trace_note(unpacking->settings, "%s: left out, as it is no table", name);
		return true;
	}
	g_autoptr(FILE) member = extract(archive, error);
	struct unpacking inner = *unpacking;

	inner.depth++;
	return member ? unpack(&inner, &member, name, path, error) : error_in(name, error);
}

/* libarchive ignores gzip's checksum, so a damaged file could give wrong numbers unnoticed. */
static bool check_gzip(FILE *file, GError **error)
{
	char chunk[CHUNK];
	int status = Z_OK;

	lseek(fileno(file), 0, SEEK_SET);
	gzFile stream = gzdopen(dup(fileno(file)), "r");

	while (gzread(stream, chunk, sizeof(chunk)) > 0 && !gzdirect(stream) &&
	       (uint64_t)gztell(stream) <= SCRATCH_LIMIT)
		continue;
	gzerror(stream, &status);
	gzclose(stream);
	lseek(fileno(file), 0, SEEK_SET);
	return status == Z_OK || error_set(error, "cannot unpack it: it is damaged or cut short");
}

/* Only the formats that libarchive reads without starting another program. */
static struct archive *archive_new(void)
{
	struct archive *archive = archive_read_new();

	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_format_zip(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	return archive;
}

static bool unpack(struct unpacking *unpacking, FILE **file, const char *name, const char *path,
                   GError **error)
{
	g_autoptr(Archive) archive = archive_new();
	struct archive_entry *entry = NULL;

	if (!check_gzip(*file, error))
		return error_in(name, error);
	int status = archive_read_open_fd(archive, fileno(*file), CHUNK);

	if (status == ARCHIVE_OK)
		status = archive_read_next_header(archive, &entry);
	if (status == ARCHIVE_OK && archive_format(archive) == ARCHIVE_FORMAT_RAW &&
	    archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
		return visit_text(unpacking, file, name, path, error);
	if (unpacking->depth > MOST_NESTING)
		return error_set(error, "%s: archives are nested too deeply; unpack it first",
		                 name);
	for (; status == ARCHIVE_OK || status == ARCHIVE_WARN;
	     status = archive_read_next_header(archive, &entry))
		if (!unpack_member(unpacking, archive, entry, name, path, error))
			return false;
	return status == ARCHIVE_EOF || fail_to_unpack(archive, error) || error_in(name, error);
}

static FILE *download(const char *url, GError **error)
{
	g_autoptr(FILE) body = scratch_new(error);
	bool is_whole = body && http_download(url, SCRATCH_LIMIT, body, error) &&
	                scratch_finish(body, error);

	return is_whole ? g_steal_pointer(&body) : NULL;
}

static FILE *open_file(const char *path, GError **error)
{
	g_autoptr(FILE) file =
		strcmp(path, "-") ? fopen(path, "re") : fdopen(dup(STDIN_FILENO), "r");
	struct stat status;

	if (!file || fstat(fileno(file), &status)) {
		error_set(error, "%s", g_strerror(errno));
		return NULL;
	}
	if (S_ISREG(status.st_mode) && ftello(file) == 0)
		return g_steal_pointer(&file);
	return copy_stream(file, NULL, error);
}

bool input_each(const char *location, const struct trace_settings *settings, input_visitor *visit,
                void *context, GError **error)
{
	struct unpacking unpacking = {settings, visit, context, 0};
	bool is_url = http_is_url(location);
	g_autofree char *path = is_url ? http_display_url(location)
	                               : g_strdup(strcmp(location, "-") ? location : "stdin");
	g_autofree char *name = display_name(path);
	g_autoptr(FILE) file = is_url ? download(location, error) : open_file(location, error);

	if (!file)
		return error_in(name, error);
	/* libarchive gives a member's name only if the locale can spell it. */
	locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t usual = uselocale(unicode);
	bool is_read = unpack(&unpacking, &file, name, path, error);

	uselocale(usual);
	g_clear_pointer(&unicode, freelocale);
	return is_read;
}
