/* /items: the items that match a search, the closest first, up to a limit. */
#include "common/span_table.h"
#include "core/state/item.h"
#include "core/value/tuple.h"
#include "net/http/event.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/server.h"

enum { DEFAULT_LIMIT = 100, MAX_LIMIT = 1000 };

/* A dashboard searches again and again, so a search stops after this many matches, or a timeout. */
enum { MAX_MATCHES = 10000 };

enum closeness { SAME, SAME_BUT_FOR_CASE, STARTS_WITH, CONTAINS, NO_MATCH };

struct entry {
	struct span name;
	enum closeness closeness;
	struct reading reading;
};

struct listing {
	struct job job;
	struct exchange *exchange;
	struct node *node;
	struct scope *scope; /* of its token; what lies outside is not even counted */
	struct item_walk walk;
	GString *search;
	GString *lower_search;
	guint64 limit;
	nanos deadline;
	bool is_cut_short;
	bool has_too_many;
	bool awaits_same; /* the item with exactly that name is listed, however many others match */
	size_t searched;
	size_t matches;
	GSequence *entries;        /* sorted, and never more than the limit */
	const struct entry *worst; /* the last entry; NULL until the limit is reached */
};

static int compare_entries(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer context)
{
	const struct entry *one = a;
	const struct entry *other = b;

	if (one->closeness != other->closeness)
		return one->closeness < other->closeness ? -1 : 1;
	struct span first = one->name;
	struct span second = other->name;
	int order = memcmp(first.bytes, second.bytes, MIN(first.length, second.length));

	return order ? order : (first.length > second.length) - (first.length < second.length);
}

static void entry_free(void *entry)
{
	value_clear(&((struct entry *)entry)->reading.value);
	g_free(entry);
}

static GSequenceIter *last_of(GSequence *entries)
{
	return g_sequence_iter_prev(g_sequence_get_end_iter(entries));
}

static void keep(struct listing *listing, const struct entry *entry)
{
	struct entry *kept = span_table_entry_new(sizeof(*kept), entry->name);

	kept->closeness = entry->closeness;
	kept->reading = entry->reading;
	value_keep(&kept->reading.value);
	work_charge(&listing->node->work, WORK_STEP);
	if (listing->worst)
		g_sequence_remove(last_of(listing->entries));
	g_sequence_insert_sorted(listing->entries, kept, compare_entries, NULL);
	if (listing->matches >= listing->limit)
		listing->worst = g_sequence_get(last_of(listing->entries));
}

static enum closeness closeness_of(const struct listing *listing, struct span item)
{
	const GString *search = listing->lower_search;
	char lower[NAME_MAX_LENGTH];
	size_t length = MIN(item.length, sizeof(lower));

	for (size_t i = 0; i < length; i++)
		lower[i] = (char)(item.bytes[i] + (g_ascii_isupper(item.bytes[i]) ? 'a' - 'A' : 0));
	const char *found = memmem(lower, length, search->str, search->len);

	if (found != lower)
		return found ? CONTAINS : NO_MATCH;
	if (item.length > search->len)
		return STARTS_WITH;
	return memcmp(item.bytes, listing->search->str, item.length) == 0 ? SAME
	                                                                  : SAME_BUT_FOR_CASE;
}

static void count(struct listing *listing, enum closeness closeness)
{
	if (closeness == SAME)
		listing->awaits_same = false;
	if (listing->matches < MAX_MATCHES)
		listing->matches++;
	else
		listing->has_too_many = true;
	listing->is_cut_short = listing->has_too_many && !listing->awaits_same;
}

static void visit(void *context, struct span item, const struct reading *reading, bool is_vouched)
{
	struct listing *listing = context;

	work_charge(&listing->node->work, scope_work(listing->scope));
	if (listing->is_cut_short ||
	    (listing->scope && (name_is_expression(item) || !scope_allows(listing->scope, item))))
		return;
	listing->searched++;
	work_charge(&listing->node->work, WORK_LOOK + item.length / 64);
	/* Expressions are not listed, as each exists only for the clients that asked for it. */
	enum closeness closeness =
		name_is_expression(item) ? NO_MATCH : closeness_of(listing, item);

	if (closeness == NO_MATCH)
		return;
	struct entry entry = {item, closeness, *reading};

	if (!is_vouched)
		entry.reading.value = value_nan;
	count(listing, closeness);
	if (!listing->worst || compare_entries(&entry, listing->worst, NULL) < 0)
		keep(listing, &entry);
}

static void append_entry(gpointer pointer, gpointer text)
{
	const struct entry *entry = pointer;
	GString *json = text;

	if (json->str[json->len - 1] != '[')
		g_string_append_c(json, ',');
	http_event_append(json, entry->name, &entry->reading);
}

static void reply(const struct listing *listing)
{
	g_autoptr(GString) json = g_string_new(NULL);

	g_string_printf(json, "{\"searched\":%zu,\"complete\":%s,\"matches\":%zu,\"items\":[",
	                listing->searched,
	                listing->is_cut_short || listing->has_too_many ? "false" : "true",
	                listing->matches);
	g_sequence_foreach(listing->entries, append_entry, json);
	http_reply_json(listing->exchange, HTTP_STATUS_OK, g_string_append(json, "]}"));
}

void listing_free(struct listing *listing)
{
	job_cancel(&listing->node->work, &listing->job);
	g_sequence_free(listing->entries);
	g_string_free(listing->search, true);
	g_string_free(listing->lower_search, true);
	scope_unref(listing->scope);
	g_free(listing);
}

static bool search_some(struct job *job)
{
	struct listing *listing = OWNER_OF(job, struct listing, job);
	struct exchange *exchange = listing->exchange;

	listing->is_cut_short = listing->searched > 0 && listing->node->now > listing->deadline;
	while (!listing->is_cut_short &&
	       node_visit_some(listing->node, &listing->walk, visit, listing))
		if (!listing->is_cut_short && !work_remains(&listing->node->work))
			return false;
	reply(listing);
	g_clear_pointer(&exchange->listing, listing_free);
	exchange_resume(exchange);
	return true;
}

void route_get_listing(struct exchange *exchange)
{
	const char *text = http_request_parameter(&exchange->request, "limit");
	const char *search = http_request_parameter(&exchange->request, "search");
	struct node *node = exchange->site->server->node;
	const struct allowance *allowance = connection_allowance(exchange->connection);
	guint64 limit = DEFAULT_LIMIT;

	if (*text && !g_ascii_string_to_unsigned(text, 10, 1, MAX_LIMIT, &limit, NULL)) {
		http_reply_error(exchange, HTTP_STATUS_BAD_REQUEST,
		                 "the limit %s is not a whole number from 1 to %d",
		                 quote(text).text, MAX_LIMIT);
		return;
	}
	exchange->listing = g_new(struct listing, 1);
	*exchange->listing =
		(struct listing){.exchange = exchange,
	                         .node = node,
	                         .scope = allowance ? scope_ref(allowance->scope) : NULL,
	                         .search = g_string_new(search),
	                         .lower_search = g_string_ascii_down(g_string_new(search)),
	                         .awaits_same = *search,
	                         .limit = limit,
	                         .deadline = node->now + exchange->site->timeouts.search,
	                         .entries = g_sequence_new(entry_free)};
	job_start(&node->work, &exchange->listing->job, search_some);
}
