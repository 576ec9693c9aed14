/* /items: the items that match a search, sorted by name, up to a limit. */
#include "net/http/event.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/server.h"

enum { DEFAULT_LIMIT = 100, MAX_LIMIT = 1000 };

/* A search blocks the node, so it stops after too many matches or too much time. */
enum { MAX_MATCHES = 10000, ITEMS_BETWEEN_CLOCK_READS = 1 << 14 };

struct entry {
	struct span name; /* borrowed from the node, which does not change during a request */
	struct reading reading;
};

struct listing {
	struct span search; /* in lower case */
	guint64 limit;
	nanos deadline;
	bool is_cut_short;
	size_t searched;
	size_t matches;
	GSequence *entries;        /* sorted, and never more than the limit */
	const struct entry *worst; /* the last entry; NULL until the limit is reached */
};

static int compare_entries(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer context)
{
	struct span first = ((const struct entry *)a)->name;
	struct span second = ((const struct entry *)b)->name;
	int order = memcmp(first.bytes, second.bytes, MIN(first.length, second.length));

	return order ? order : (first.length > second.length) - (first.length < second.length);
}

static GSequenceIter *last_of(GSequence *entries)
{
	return g_sequence_iter_prev(g_sequence_get_end_iter(entries));
}

static void keep(struct listing *listing, const struct entry *entry)
{
	if (listing->worst)
		g_sequence_remove(last_of(listing->entries));
	g_sequence_insert_sorted(listing->entries, g_memdup2(entry, sizeof(*entry)),
	                         compare_entries, NULL);
	if (listing->matches >= listing->limit)
		listing->worst = g_sequence_get(last_of(listing->entries));
}

static bool contains(struct span item, struct span search)
{
	char lower[NAME_MAX_LENGTH];
	size_t length = MIN(item.length, sizeof(lower));

	for (size_t i = 0; i < length; i++)
		lower[i] = (char)(item.bytes[i] + (g_ascii_isupper(item.bytes[i]) ? 'a' - 'A' : 0));
	return memmem(lower, length, search.bytes, search.length);
}

static bool must_stop(const struct listing *listing)
{
	return listing->matches == MAX_MATCHES ||
	       ((listing->searched + 1) % ITEMS_BETWEEN_CLOCK_READS == 0 &&
	        server_clock() > listing->deadline);
}

static bool visit(void *context, struct span item, const struct reading *reading, bool is_vouched)
{
	struct listing *listing = context;

	listing->is_cut_short = must_stop(listing);
	if (listing->is_cut_short)
		return false;
	listing->searched++;
	/* Expressions are not listed, as each exists only for the clients that asked for it. */
	if (name_is_expression(item) || !contains(item, listing->search))
		return true;
	struct entry entry = {item, *reading};

	if (!is_vouched)
		entry.reading.value = value_nan;
	listing->matches++;
	if (!listing->worst || compare_entries(&entry, listing->worst, NULL) < 0)
		keep(listing, &entry);
	return true;
}

static void append_entry(gpointer pointer, gpointer text)
{
	const struct entry *entry = pointer;
	GString *json = text;

	if (json->str[json->len - 1] != '[')
		g_string_append_c(json, ',');
	http_event_append(json, entry->name, &entry->reading);
}

void route_get_listing(struct exchange *exchange)
{
	const char *limit = http_request_parameter(&exchange->request, "limit");
	g_autofree char *search =
		g_ascii_strdown(http_request_parameter(&exchange->request, "search"), -1);
	struct listing listing = {.search = span_of(search),
	                          .limit = DEFAULT_LIMIT,
	                          .deadline = server_clock() + exchange->site->timeouts.search};

	if (*limit && !g_ascii_string_to_unsigned(limit, 10, 1, MAX_LIMIT, &listing.limit, NULL)) {
		http_reply_error(exchange, HTTP_STATUS_BAD_REQUEST,
		                 "the limit %s is not a whole number from 1 to %d",
		                 quote(limit).text, MAX_LIMIT);
		return;
	}
	g_autoptr(GSequence) entries = listing.entries = g_sequence_new(g_free);
	g_autoptr(GString) json = g_string_new(NULL);

	node_each_item(exchange->site->server->node, visit, &listing);
	g_string_printf(json, "{\"searched\":%zu,\"complete\":%s,\"matches\":%zu,\"items\":[",
	                listing.searched, listing.is_cut_short ? "false" : "true", listing.matches);
	g_sequence_foreach(entries, append_entry, json);
	http_reply_json(exchange, HTTP_STATUS_OK, g_string_append(json, "]}"));
}
