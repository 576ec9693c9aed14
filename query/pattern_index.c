#include "query/pattern_index.h"

#include "core/state/work.h"

/* Where in a name a run must lie. Each has a trie of runs, and that of suffixes reads backwards. */
enum anchor { PREFIX, SUFFIX, INFIX, ANCHORS };

struct run {
	enum anchor anchor;
	struct span bytes;
};

struct child {
	char byte;
	struct branch *branch;
};

struct branch {
	struct branch *parent;
	struct child *children;
	unsigned child_count;
	unsigned pattern_count;
	LIST_HEAD(, indexed_pattern) patterns;
	uint64_t tried_in; /* a name may have the same infix twice */
};

struct pattern_index {
	struct branch roots[ANCHORS];
	uint64_t lookups;
	struct pattern_matches matches;
	size_t capacity; /* of matches.entries */
};

struct pattern_index *pattern_index_new(void)
{
	return g_new0(struct pattern_index, 1);
}

void pattern_index_free(struct pattern_index *index)
{
	g_free(index->matches.entries);
	g_free(index);
}

static char byte_of(struct run run, size_t depth)
{
	return run.bytes.bytes[run.anchor == SUFFIX ? run.bytes.length - 1 - depth : depth];
}

static struct branch *child_of(const struct branch *branch, char byte)
{
	for (unsigned i = 0; i < branch->child_count; i++)
		if (branch->children[i].byte == byte)
			return branch->children[i].branch;
	return NULL;
}

static struct branch *obtain_child(struct branch *branch, char byte)
{
	struct branch *child = child_of(branch, byte);

	if (child)
		return child;
	child = g_new0(struct branch, 1);
	child->parent = branch;
	branch->children = g_renew(struct child, branch->children, branch->child_count + 1);
	branch->children[branch->child_count++] = (struct child){byte, child};
	return child;
}

static unsigned count_filed_under(const struct pattern_index *index, struct run run)
{
	const struct branch *branch = &index->roots[run.anchor];

	for (size_t depth = 0; branch && depth < run.bytes.length; depth++)
		branch = child_of(branch, byte_of(run, depth));
	return branch ? branch->pattern_count : 0;
}

/*
 * Picks the run that the fewest other patterns are filed under, and then the longest, so that
 * patterns which differ in any run are kept apart. A pattern with no plain bytes gets the empty
 * prefix, and is tried on every name.
 */
static struct run choose_run(const struct pattern_index *index, const char *outline)
{
	struct run best = {.anchor = PREFIX};
	unsigned fewest = UINT_MAX;

	for (const char *start = outline, *end; *start; start = end + (*end != '\0')) {
		end = strchrnul(start, PATTERN_GAP);
		struct run run = {*end ? INFIX : SUFFIX, span_between(start, end)};

		if (start == outline)
			run.anchor = PREFIX;
		unsigned others = end > start ? count_filed_under(index, run) : UINT_MAX;

		if (others < fewest || (others == fewest && run.bytes.length > best.bytes.length)) {
			best = run;
			fewest = others;
		}
	}
	return best;
}

void pattern_index_add(struct pattern_index *index, struct indexed_pattern *entry,
                       const struct pattern *pattern)
{
	struct run run = choose_run(index, pattern_outline(pattern));
	struct branch *branch = &index->roots[run.anchor];

	for (size_t depth = 0; depth < run.bytes.length; depth++)
		branch = obtain_child(branch, byte_of(run, depth));
	*entry = (struct indexed_pattern){.pattern = pattern, .branch = branch};
	LIST_INSERT_HEAD(&branch->patterns, entry, in_branch);
	branch->pattern_count++;
}

static void remove_child(struct branch *branch, struct branch *child)
{
	struct child *place = branch->children;

	while (place->branch != child)
		place++;
	*place = branch->children[--branch->child_count];
	if (branch->child_count == 0)
		g_clear_pointer(&branch->children, g_free);
	g_free(child);
}

void pattern_index_remove(struct indexed_pattern *entry)
{
	struct branch *branch = entry->branch;

	LIST_REMOVE(entry, in_branch);
	branch->pattern_count--;
	while (branch->parent && branch->pattern_count == 0 && branch->child_count == 0) {
		struct branch *parent = branch->parent;

		remove_child(parent, branch);
		branch = parent;
	}
}

static void try_patterns(struct pattern_index *index, struct branch *branch, struct span name)
{
	enum { BYTES_IN_A_LOOK = 16 };
	struct pattern_matches *matches = &index->matches;
	struct indexed_pattern *entry;

	branch->tried_in = index->lookups;
	matches->work += branch->pattern_count * (name.length / BYTES_IN_A_LOOK + 1) * WORK_LOOK;
	if (index->capacity < matches->count + branch->pattern_count) {
		index->capacity = 2 * (matches->count + branch->pattern_count);
		matches->entries =
			g_renew(struct indexed_pattern *, matches->entries, index->capacity);
	}
	LIST_FOREACH(entry, &branch->patterns, in_branch)
		if (pattern_matches(entry->pattern, name))
			matches->entries[matches->count++] = entry;
}

static void count_patterns(struct pattern_index *index, struct branch *branch,
                           G_GNUC_UNUSED struct span name)
{
	index->matches.count += branch->pattern_count;
}

typedef void branch_visitor(struct pattern_index *index, struct branch *branch, struct span name);

/* Visits the patterns that are filed under any beginning of `run`. */
static inline void descend(struct pattern_index *index, struct run run, struct span name,
                           branch_visitor *visit)
{
	struct branch *branch = &index->roots[run.anchor];

	for (size_t depth = 0; branch; depth++) {
		if (branch->pattern_count > 0 && branch->tried_in != index->lookups)
			visit(index, branch, name);
		branch = depth < run.bytes.length ? child_of(branch, byte_of(run, depth)) : NULL;
	}
}

static inline void look_up(struct pattern_index *index, struct span name, branch_visitor *visit)
{
	index->lookups++;
	index->matches.count = index->matches.work = 0;
	descend(index, (struct run){PREFIX, name}, name, visit);
	descend(index, (struct run){SUFFIX, name}, name, visit);
	for (size_t start = 0; index->roots[INFIX].child_count > 0 && start < name.length; start++)
		descend(index, (struct run){INFIX, span_after(name, start)}, name, visit);
}

bool pattern_index_may_match(struct pattern_index *index, struct span name)
{
	look_up(index, name, count_patterns);
	return index->matches.count > 0;
}

struct pattern_matches pattern_index_match(struct pattern_index *index, struct span name)
{
	look_up(index, name, try_patterns);
	return index->matches;
}
