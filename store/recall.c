#include "store/recall.h"

#include "store/folder.h"

#include <sys/stat.h>
#include <unistd.h>

struct recall {
	char *folder;
	char *path;
	struct federation *federation;
	void (*log)(const char *text);
	bool has_failed;
};

/*
 * The file is only a hint, so it needs no sync. GLib syncs only when it replaces a file, so the old
 * one is removed first.
 */
static void save(void *context, const char *text)
{
	struct recall *recall = context;
	g_autoptr(GPtrArray) sources = federation_sources(recall->federation);
	g_autoptr(GError) error = NULL;

	unlink(recall->path);
	if (sources->len < 2)
		return;
	if (folder_make(recall->folder, &error))
		g_file_set_contents_full(recall->path, text, -1,
		                         G_FILE_SET_CONTENTS_CONSISTENT |
		                                 G_FILE_SET_CONTENTS_ONLY_EXISTING,
		                         S_IRUSR | S_IWUSR, &error);
	if (error && !recall->has_failed) {
		g_prefix_error(&error, "a restart will need a node that --join names: ");
		recall->log(error->message);
	}
	recall->has_failed = error;
}

struct recall *recall_open(const char *folder, struct federation *federation,
                           void (*log)(const char *text))
{
	struct recall *recall = g_new(struct recall, 1);
	g_autofree char *saved = NULL;

	*recall = (struct recall){g_strdup(folder), g_build_filename(folder, "sources", NULL),
	                          federation, log, false};
	if (g_file_get_contents(recall->path, &saved, NULL, NULL))
		federation_recall(federation, saved);
	federation_save_with(federation, save, recall);
	return recall;
}

void recall_close(struct recall *recall)
{
	federation_save_with(recall->federation, NULL, NULL);
	g_free(recall->folder);
	g_free(recall->path);
	g_free(recall);
}
