#include "source/standby/stand_ins.h"

#include "source/hold.h"

enum { FEW = 64 };

struct stand_ins {
	struct source *source;
	GHashTable *holders;
	guint sweep_size; /* at this many holders, the idle ones are closed */
};

static guint hash(gconstpointer key)
{
	const struct holder *holder = key;

	return table_hash_number(holder->key + 31 * holder->identity);
}

static gboolean is_same(gconstpointer first, gconstpointer second)
{
	const struct holder *a = first, *b = second;

	return a->key == b->key && a->identity == b->identity;
}

/* The mode is reset, so that a publisher that reopens the holder starts as a new one would. */
static void close_holder(gpointer data)
{
	struct holder *holder = data;

	holder->mode = holder->source->holds->first_mode;
	holder_close(holder);
}

struct stand_ins *stand_ins_new(struct source *source)
{
	struct stand_ins *stand_ins = g_new(struct stand_ins, 1);

	*stand_ins = (struct stand_ins){
		source, g_hash_table_new_full(hash, is_same, close_holder, NULL), FEW};
	return stand_ins;
}

void stand_ins_free(struct stand_ins *stand_ins)
{
	g_hash_table_unref(stand_ins->holders);
	g_free(stand_ins);
}

static gboolean is_idle(gpointer holder, G_GNUC_UNUSED gpointer same, G_GNUC_UNUSED gpointer unused)
{
	return LIST_EMPTY(&((struct holder *)holder)->items);
}

static void ignore_loss(G_GNUC_UNUSED void *owner, G_GNUC_UNUSED struct span item)
{
}

struct holder *stand_in_for(struct stand_ins *stand_ins, uint64_t key, uint64_t identity)
{
	static const struct holder_kind kind = {.unheld = ignore_loss};
	struct holder *holder = g_hash_table_lookup(
		stand_ins->holders, &(struct holder){.key = key, .identity = identity});

	if (holder)
		return holder;
	if (g_hash_table_size(stand_ins->holders) >= stand_ins->sweep_size) {
		g_hash_table_foreach_remove(stand_ins->holders, is_idle, NULL);
		stand_ins->sweep_size = 2 * g_hash_table_size(stand_ins->holders) + FEW;
	}
	holder = holder_open(stand_ins->source, &kind, NULL);
	holder->key = key;
	holder->identity = identity;
	holder->mode = HOLD_ALL;
	g_hash_table_add(stand_ins->holders, holder);
	return holder;
}
