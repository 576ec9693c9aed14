/* What must hold of every overlay, whatever a test does to it. */
#include "core/state/node_state.h"
#include "tests/overlay/overlay.h"

void overlay_violate(struct overlay *overlay, const char *format, ...)
{
	va_list arguments;

	if (overlay->violation)
		return;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	overlay->violation = g_strdup_printf("at %.3fs, %s",
	                                     nanos_to_seconds(network_now(overlay->network)), text);
}

/* Written out here, so that the test does not lean on the intervals that it tests. */
static bool part_is_within(const struct view *view, const struct value *held,
                           const struct value *truth)
{
	if (truth->kind == VALUE_ABSENT)
		return !value_is_number(held);
	if (held->kind != VALUE_EXACT || truth->kind != VALUE_EXACT)
		return value_same(held, truth);
	fixed error = ABS(held->amount - truth->amount);
	fixed tolerance = view->tolerance.amount;

	if (view->tolerance.is_percent)
		tolerance = ABS(held->amount) / 1000000000 * (tolerance / 1000000000) / 100;
	return error == 0 || error < tolerance;
}

static bool is_within(const struct view *view, const struct value *truth)
{
	unsigned count = view->held.kind == VALUE_TUPLE ? view->held.tuple->count : 1;

	for (unsigned i = 0; i < count; i++)
		if (!part_is_within(view, value_part(&view->held, i), value_part(truth, i)))
			return false;
	return true;
}

static bool was_within(const struct overlay *overlay, const struct view *view, nanos since)
{
	const GArray *history = g_hash_table_lookup(overlay->histories, view->item);

	for (guint i = history ? history->len : 0; i-- > 0;) {
		const struct reading *reading = &g_array_index(history, struct reading, i);

		if (is_within(view, &reading->value))
			return true;
		if (reading->time < since)
			break;
	}
	return false;
}

static void check_views(struct overlay *overlay, nanos window)
{
	for (guint i = 0; i < overlay->clients->len; i++) {
		const struct client *client = overlay->clients->pdata[i];
		GHashTableIter views;
		gpointer key;
		gpointer value;

		if (client->subscriber.is_paused || client->site->is_frozen)
			continue;
		for (g_hash_table_iter_init(&views, client->views);
		     g_hash_table_iter_next(&views, &key, &value);) {
			const struct view *view = value;
			const struct value *truth = overlay_truth(overlay, view->item);
			bool is_good =
				window ? !value_has_numbers(&view->held) ||
						 was_within(overlay, view,
			                                    network_now(overlay->network) - window)
				       : is_within(view, truth);

			if (!is_good)
				overlay_violate(
					overlay, "%s at %s holds \"%s\" and the source \"%s\"",
					(char *)key, client->site->address,
					value_text(&view->held).bytes, value_text(truth).bytes);
		}
	}
}

void overlay_check_promise(struct overlay *overlay)
{
	check_views(overlay, 0);
}

void overlay_check_honesty(struct overlay *overlay, nanos window)
{
	check_views(overlay, window);
}

/* While an item changes its owner, a path ends at a node that has it in the other's overlay. */
static const struct site *repository_above(const struct overlay *overlay, const struct site *site,
                                           const char *item)
{
	const char *address = site_provider(site, item);

	if (!address || address[0] != 'r')
		return NULL;
	const struct site *provider =
		overlay->repositories->pdata[g_ascii_strtoull(address + 1, NULL, 10) - 1];

	if (provider->is_dead ||
	    g_strcmp0(site_owner_name(site, item), site_owner_name(provider, item)))
		return NULL;
	return provider;
}

static void check_most_dependents(struct overlay *overlay, const struct site *site)
{
	if (node_stats(site->node).most_dependents > site->node->options.degree)
		overlay_violate(overlay, "%s exceeded its degree", site->address);
}

static void check_no_cycle(struct overlay *overlay, const struct site *start, const char *item)
{
	const struct site *site = start;

	for (guint hops = 0; site && hops <= overlay->repositories->len; hops++)
		site = repository_above(overlay, site, item);
	if (site)
		overlay_violate(overlay, "%s has a cycle above %s", item, start->address);
}

void overlay_check_shape(struct overlay *overlay, const char *const *items)
{
	check_most_dependents(overlay, overlay->source);
	for (guint i = 0; i < overlay->repositories->len; i++) {
		const struct site *site = overlay->repositories->pdata[i];

		if (site->is_dead)
			continue;
		check_most_dependents(overlay, site);
		for (const char *const *item = items; *item; item++)
			check_no_cycle(overlay, site, *item);
	}
}

/* The nodes that say that the provider feeds them any of the items that the source owns. */
static guint count_dependents(const struct overlay *overlay, const struct site *provider,
                              const struct site *source, const char *const *items)
{
	g_autoptr(GPtrArray) sites = overlay_sites(overlay);
	guint dependents = 0;

	for (guint i = 0; i < sites->len; i++) {
		const struct site *site = sites->pdata[i];
		bool depends = false;

		for (const char *const *item = items; *item && !site->is_dead; item++)
			depends |= overlay_owner(overlay, *item) == source &&
			           !g_strcmp0(site_provider(site, *item), provider->address);
		dependents += depends;
	}
	return dependents;
}

void overlay_check_degrees(struct overlay *overlay, const char *const *items)
{
	g_autoptr(GPtrArray) sites = overlay_sites(overlay);

	for (guint source = overlay->repositories->len; source < sites->len; source++) {
		for (guint i = 0; i < sites->len; i++) {
			const struct site *provider = sites->pdata[i];
			guint count =
				count_dependents(overlay, provider, sites->pdata[source], items);

			if (count > provider->node->options.degree)
				overlay_violate(overlay, "%s feeds %u", provider->address, count);
		}
	}
}
