#include "net/io/memory_gauge.h"

#include "net/io/limits.h"

#include <jemalloc/jemalloc.h>
#include <sys/resource.h>
#include <unistd.h>

/* Freed pages are kept for a moment, as buffers are allocated and freed on each turn. */
const char *malloc_conf = "narenas:1,oversize_threshold:0,dirty_decay_ms:250";

enum {
	READINGS_IN_THE_LIMIT = 512,
	/* The address space that the allocator takes at a time, and that other threads need. */
	MAPPING_STEP = 8 * MIB,
	SPARE_ADDRESSES = 48 * MIB,
};

/* SIZE_MAX if there is no such file, or it says "max". */
static size_t read_limit(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL) || !g_ascii_isdigit(*text))
		return SIZE_MAX;
	return g_ascii_strtoull(text, NULL, 10);
}

/* A container may see only the end of its own path, which is then the mount itself. */
static size_t least_limit_along(const char *mount, const char *path, const char *name)
{
	g_autoptr(GString) folder = g_string_new(mount);
	g_auto(GStrv) steps = g_strsplit(path, "/", 0);
	size_t least = SIZE_MAX;

	for (char **step = steps; *step; step++) {
		g_string_append_printf(folder, "/%s", *step);
		size_t limit = read_limit(folder->str, name);

		least = MIN(least, limit);
	}
	return least;
}

static size_t limit_of_cgroup(const char *controllers, const char *path, const char *root)
{
	g_auto(GStrv) names = g_strsplit(controllers, ",", 0);
	g_autofree char *mount = g_build_filename(root, controllers, NULL);

	if (g_strv_contains((const char *const *)names, "memory"))
		return least_limit_along(mount, path, "memory.limit_in_bytes");
	if (*controllers)
		return SIZE_MAX;
	/* Version 2 kills a process at the first of these, and throttles it at the second. */
	size_t max = least_limit_along(root, path, "memory.max");
	size_t high = least_limit_along(root, path, "memory.high");

	return MIN(max, high);
}

size_t cgroup_memory_limit(const char *memberships, const char *root)
{
	g_auto(GStrv) lines = g_strsplit(memberships, "\n", 0);
	size_t least = SIZE_MAX;

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
		size_t limit = g_strv_length(fields) == 3
		                       ? limit_of_cgroup(fields[1], fields[2], root)
		                       : SIZE_MAX;

		least = MIN(least, limit);
	}
	return least;
}

static char *read_own(const char *path)
{
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The fields of /proc/self/statm. */
enum pages { PAGES_MAPPED = 0, PAGES_RESIDENT = 1, PAGES_OF_DATA = 5 };

static size_t size_of(enum pages pages)
{
	g_autofree char *text = read_own("/proc/self/statm");
	g_auto(GStrv) fields = g_strsplit(text, " ", 0);

	return g_strv_length(fields) > pages
	               ? g_ascii_strtoull(fields[pages], NULL, 10) * (size_t)getpagesize()
	               : 0;
}

/* A resource limit also counts what is mapped and never touched. */
static size_t left_under(int resource, enum pages counted)
{
	size_t untouched = size_of(counted) + SPARE_ADDRESSES - size_of(PAGES_RESIDENT);
	struct rlimit limit;

	getrlimit((unsigned)resource, &limit);
	return limit.rlim_cur - MIN(untouched, limit.rlim_cur);
}

static size_t system_limit(void)
{
	g_autofree char *memberships = read_own("/proc/self/cgroup");
	size_t cgroup = cgroup_memory_limit(memberships, "/sys/fs/cgroup");
	size_t addresses = left_under(RLIMIT_AS, PAGES_MAPPED);
	size_t data = left_under(RLIMIT_DATA, PAGES_OF_DATA);

	return MIN(cgroup, MIN(addresses, data));
}

static void ask_allocator(const char *name, void *answer, size_t size)
{
	mallctl(name, answer, &size, NULL, 0);
}

static size_t statistic(const char *name)
{
	size_t value = 0;

	ask_allocator(name, &value, sizeof(value));
	return value;
}

void memory_gauge_start(struct memory_gauge *gauge, size_t limit)
{
	size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
	size_t allowed = system_limit();

	*gauge = (struct memory_gauge){.use.limit = MIN(limit ? limit : machine, allowed)};
	mallctl("background_thread", NULL, NULL, &(bool){true}, sizeof(bool));
	mallctl("arena.0.retain_grow_limit", NULL, NULL, &(size_t){MAPPING_STEP}, sizeof(size_t));
	ask_allocator("thread.allocatedp", &gauge->allocated, sizeof(void *));
	ask_allocator("thread.deallocatedp", &gauge->freed, sizeof(void *));
	size_t counted = memory_gauge_read_afresh(gauge).used;
	size_t resident = size_of(PAGES_RESIDENT);

	gauge->overhead = resident - MIN(counted, resident);
	memory_gauge_read_afresh(gauge);
}

struct memory_use memory_gauge_read_afresh(struct memory_gauge *gauge)
{
	mallctl("epoch", NULL, NULL, &(uint64_t){1}, sizeof(uint64_t));
	size_t overhead = gauge->overhead + statistic("stats.metadata");

	gauge->use.used = overhead + statistic("stats.allocated");
	gauge->use.in_pages = overhead + statistic("stats.active");
	gauge->read_at = *gauge->allocated + *gauge->freed;
	return gauge->use;
}

struct memory_use memory_gauge_read(struct memory_gauge *gauge)
{
	uint64_t turnover = *gauge->allocated + *gauge->freed - gauge->read_at;

	return turnover < gauge->use.limit / READINGS_IN_THE_LIMIT
	               ? gauge->use
	               : memory_gauge_read_afresh(gauge);
}
