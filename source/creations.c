#include "source/creations.h"

#include "core/clients/account.h"

struct creation {
	const struct source_item *item;
	struct account *account;
};

struct creations {
	GHashTable *accounts;
	struct table by_item;
};

static const struct quota one_item = {{[RESOURCE_ITEMS] = 1}};

struct creations *creations_new(void)
{
	struct creations *creations = g_new(struct creations, 1);

	*creations = (struct creations){.accounts = accounts_new()};
	return creations;
}

static void creation_free(gpointer data)
{
	struct creation *creation = data;

	account_refund(creation->account, NULL, &one_item);
	account_unref(creation->account);
	g_free(creation);
}

void creations_free(struct creations *creations)
{
	table_clear_full(&creations->by_item, creation_free);
	g_hash_table_unref(creations->accounts);
	g_free(creations);
}

void holder_limit_items(struct holder *holder, const char *account, uint32_t most)
{
	account_unref(holder->account);
	holder->account =
		account ? account_obtain(holder->source->creations->accounts, account) : NULL;
	holder->most_items = most;
}

bool creations_admit_new(const struct holder *holder, const struct source_item *item,
                         GHashTable **admitted, GError **error)
{
	GHashTable *others = admitted ? *admitted : NULL;
	struct quota cost = {{[RESOURCE_ITEMS] = 1 + (others ? g_hash_table_size(others) : 0)}};
	struct quota limits = {{[RESOURCE_ITEMS] = holder->most_items}};

	if (others && g_hash_table_contains(others, item))
		return true;
	if (!account_has_room(holder->account, NULL, &cost, &limits, NULL)) {
		g_set_error(error, SCOPE_ERROR, SCOPE_OVER_LIMIT,
		            SCOPE_REFUSAL "create %s: its holder has a limit of %u items",
		            quote_span(source_item_name(item)).text, holder->most_items);
		return false;
	}
	if (admitted && !others)
		*admitted = g_hash_table_new(NULL, NULL);
	if (admitted)
		g_hash_table_add(*admitted, (void *)item);
	return true;
}

static uint32_t hash_of(const struct source_item *item)
{
	return table_hash_number((uintptr_t)item);
}

void creations_add(const struct holder *holder, const struct source_item *item)
{
	if (!holder || !holder->account)
		return;
	struct creation *creation = g_new(struct creation, 1);

	*creation = (struct creation){item, account_ref(holder->account)};
	account_charge(holder->account, NULL, &one_item);
	table_add(&item->source->creations->by_item, hash_of(item), creation);
}

static bool is_of_item(const void *creation, const void *item)
{
	return ((const struct creation *)creation)->item == item;
}

void creations_remove(const struct source_item *item)
{
	struct table *by_item = &item->source->creations->by_item;
	struct creation *creation = table_find(by_item, hash_of(item), is_of_item, item);

	if (!creation)
		return;
	table_remove(by_item, hash_of(item), creation);
	creation_free(creation);
}
