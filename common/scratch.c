#include "common/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static bool fail(GError **error)
{
	return error_set(error,
	                 "cannot write a temporary file in %s: %s; set TMPDIR to another folder",
	                 quote(g_get_tmp_dir()).text, g_strerror(errno));
}

FILE *scratch_new(GError **error)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "nearcast-XXXXXX", NULL);
	int descriptor = mkostemp(path, O_CLOEXEC);

	if (descriptor < 0) {
		fail(error);
		return NULL;
	}
	unlink(path);
	return fdopen(descriptor, "w+");
}

bool scratch_write(FILE *scratch, const void *bytes, size_t length, GError **error)
{
	if ((uint64_t)ftello(scratch) + length > SCRATCH_LIMIT)
		return error_set(error,
		                 "there is more than the limit of %" PRIu64
		                 " GiB; only a plain, sorted file may be larger",
		                 SCRATCH_LIMIT >> 30);
	return fwrite(bytes, 1, length, scratch) == length || fail(error);
}

bool scratch_finish(FILE *scratch, GError **error)
{
	return (!fflush(scratch) && !ferror(scratch) && !fseek(scratch, 0, SEEK_SET)) ||
	       fail(error);
}
