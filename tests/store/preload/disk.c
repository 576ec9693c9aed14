/*
 * A disk for a source under test, put beneath it with LD_PRELOAD.
 *
 * Each sync copies what it makes durable to the folder $DISK. So that folder is at every moment
 * what a power cut would leave. While a file $DISK.stalled exists, syncs do not return.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct path {
	char text[PATH_MAX];
};

static struct path on_disk(const char *separator, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s%s%s", getenv("DISK"), separator, name);
	return path;
}

/* The copy takes its place in one step, as the source may be killed at any moment. */
static int keep_file(int descriptor)
{
	char link[64], name[PATH_MAX] = "";
	off_t offset = 0;
	ssize_t count;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor);
	if (readlink(link, name, sizeof(name) - 1) < 0)
		return -1;
	int copy = open(on_disk(".", "partial").text, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	do
		count = sendfile(copy, descriptor, &offset, INT_MAX);
	while (count > 0);
	close(copy);
	return count < 0
	               ? -1
	               : rename(on_disk(".", "partial").text, on_disk("", strrchr(name, '/')).text);
}

/* A file that was removed stays on disk until its folder is synced. */
static int keep_removals(int folder)
{
	DIR *disk = opendir(on_disk("", "").text);

	if (!disk)
		return -1;
	for (const struct dirent *entry; (entry = readdir(disk));)
		if (faccessat(folder, entry->d_name, F_OK, 0) != 0)
			unlinkat(dirfd(disk), entry->d_name, 0);
	return closedir(disk);
}

static int keep(int descriptor)
{
	struct stat status;

	while (access(on_disk(".", "stalled").text, F_OK) == 0)
		usleep(1000);
	if (fstat(descriptor, &status) != 0)
		return -1;
	return S_ISDIR(status.st_mode) ? keep_removals(descriptor) : keep_file(descriptor);
}

int fsync(int fd)
{
	return keep(fd);
}

int fdatasync(int fildes)
{
	return keep(fildes);
}
