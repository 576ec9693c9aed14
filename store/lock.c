#include "store/lock.h"

#include "store/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* Twenty digits and a newline, so that each note replaces the last in one write. */
enum { NOTE_LENGTH = 21 };

int lock_take(const char *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder, "lock", NULL);
	int lock = folder_open_private(path, error);

	if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0)
		return lock;
	if (errno == EWOULDBLOCK)
		error_set(error,
		          "the store in %s is in use by another source; give each its own --data",
		          folder);
	else
		error_set(error, "cannot lock %s: %s", path, g_strerror(errno));
	close(lock);
	return -1;
}

uint64_t lock_noted_commits(int lock)
{
	char note[NOTE_LENGTH + 1] = "";

	return pread(lock, note, NOTE_LENGTH, 0) == NOTE_LENGTH ? g_ascii_strtoull(note, NULL, 10)
	                                                        : 0;
}

static bool write_note(int lock, uint64_t commits)
{
	char note[NOTE_LENGTH + 1];

	snprintf(note, sizeof(note), "%020" PRIu64 "\n", commits);
	return pwrite(lock, note, NOTE_LENGTH, 0) == NOTE_LENGTH;
}

void lock_note_commits(int lock, uint64_t commits)
{
	write_note(lock, commits);
}

bool lock_reset_commits(int lock, uint64_t commits)
{
	return write_note(lock, commits) && fdatasync(lock) == 0;
}
