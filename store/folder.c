#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

char *folder_default(const char *address)
{
	const char *of_service = g_getenv("STATE_DIRECTORY");

	/* systemd puts a colon between folders, if a unit has several. */
	if (of_service && *of_service)
		return g_strndup(of_service, strcspn(of_service, ":"));
	g_autofree char *name = g_strdelimit(g_strdup(address), ":[]", '_');

	return g_build_filename(g_get_user_state_dir(), "nearcast", name, NULL);
}

/* Some file systems cannot sync a folder, and nothing more can be done for those. */
static void sync_entries(const char *folder)
{
	int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (descriptor < 0)
		return;
	fsync(descriptor);
	close(descriptor);
}

bool folder_make(const char *folder, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(folder);

	if (g_file_test(folder, G_FILE_TEST_IS_DIR))
		return true;
	if (strcmp(parent, folder) != 0 && !folder_make(parent, error))
		return false;
	int cause = mkdir(folder, S_IRWXU) == 0 ? 0 : errno;

	/* Another source may have made it meanwhile. */
	if (cause && !g_file_test(folder, G_FILE_TEST_IS_DIR))
		return error_set(error, "cannot make the folder %s: %s", folder,
		                 g_strerror(cause == EEXIST ? ENOTDIR : cause));
	sync_entries(parent);
	return true;
}

/* This fails, harmlessly, for a file that is not there and on a file system without modes. */
void folder_keep_private(const char *path)
{
	chmod(path, S_IRUSR | S_IWUSR);
}

int folder_open_private(const char *path, GError **error)
{
	int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (descriptor < 0) {
		error_set(error, "cannot write to %s: %s", path, g_strerror(errno));
		return -1;
	}
	folder_keep_private(path);
	return descriptor;
}
