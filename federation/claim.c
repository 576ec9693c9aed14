#include "federation/claim.h"

#include "core/protocol/limits.h"
#include "core/state/node_state.h"

#include <inttypes.h>

/* The cells of a line, which has the prefixes after these. No name can hold a tab. */
enum { NAME, ADDRESS, STANDBYS, NODE, LINEAGE, VERSION, STALE_AFTER, EPOCH, CELLS };

struct claim *claim_new(const struct claim_message *message, GStrv prefixes, GStrv standbys)
{
	struct claim *claim = g_new(struct claim, 1);

	*claim = (struct claim){.name = g_strndup(message->name.bytes, message->name.length),
	                        .prefixes = prefixes,
	                        .address =
	                                g_strndup(message->address.bytes, message->address.length),
	                        .node = message->node,
	                        .standbys = standbys,
	                        .lineage = message->lineage,
	                        .epoch = message->epoch,
	                        .version = message->version,
	                        .stale_after = message->stale_after,
	                        .distance = message->distance};
	return claim;
}

struct claim_message claim_as_message(const struct claim *claim)
{
	return (struct claim_message){
		span_of(claim->name), span_of(claim->address), claim->node,     claim->lineage,
		claim->version,       claim->stale_after,      claim->distance, claim->epoch};
}

struct claim *claim_copy(const struct claim *claim)
{
	struct claim_message message = claim_as_message(claim);

	return claim_new(&message, g_strdupv(claim->prefixes), g_strdupv(claim->standbys));
}

void claim_free(struct claim *claim)
{
	g_free(claim->name);
	g_strfreev(claim->prefixes);
	g_strfreev(claim->standbys);
	g_free(claim->address);
	g_free(claim);
}

bool claim_check_name(struct span name, GError **error)
{
	if (name_is_expression(name))
		return error_set(error, "%s may not start with \"=\"", quote_span(name).text);
	return name_check(name, error);
}

bool claim_check_prefix(struct span prefix, GError **error)
{
	return prefix.length == 0 || claim_check_name(prefix, error);
}

bool claim_check(const struct claim *claim, GError **error)
{
	if (g_strv_length(claim->prefixes) > MAX_PREFIXES)
		return error_set(error, "a source may own at most %d prefixes", MAX_PREFIXES);
	for (GStrv prefix = claim->prefixes; *prefix; prefix++)
		if (!claim_check_prefix(span_of(*prefix), error))
			return false;
	for (GStrv address = claim->standbys; *address; address++)
		if (!claim_check_name(span_of(*address), error))
			return false;
	if (claim->stale_after < MILLISECOND || claim->stale_after > LONGEST_STALE_AFTER ||
	    claim->version > G_MAXINT64)
		return error_set(error, "a claim has a number that is out of range");
	return claim_check_name(span_of(claim->name), error) &&
	       claim_check_name(span_of(claim->address), error);
}

void claim_format(const struct claim *claim, GString *line)
{
	g_autofree char *standbys = g_strjoinv(" ", claim->standbys);

	g_string_append_printf(
		line, "%s\t%s\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRId64 "\t%" PRIu64,
		claim->name, claim->address, standbys, claim->node, claim->lineage, claim->version,
		claim->stale_after, claim->epoch);
	for (GStrv prefix = claim->prefixes; *prefix; prefix++)
		g_string_append_printf(line, "\t%s", *prefix);
	g_string_append_c(line, '\n');
}

static struct claim *parse_line(const char *line)
{
	g_auto(GStrv) cells = g_strsplit(line, "\t", 0);
	guint64 numbers[CELLS];

	if (g_strv_length(cells) < CELLS)
		return NULL;
	for (int i = NODE; i < CELLS; i++)
		if (!g_ascii_string_to_unsigned(cells[i], 10, 0, G_MAXUINT64, &numbers[i], NULL))
			return NULL;
	struct claim_message message = {
		span_of(cells[NAME]), span_of(cells[ADDRESS]),     numbers[NODE], numbers[LINEAGE],
		numbers[VERSION],     (nanos)numbers[STALE_AFTER], DISTANCE_AWAY, numbers[EPOCH]};
	struct claim *claim = claim_new(&message, g_strdupv(cells + CELLS),
	                                g_strsplit(cells[STANDBYS], " ", MAX_REPLICAS));

	if (!claim_check(claim, NULL))
		g_clear_pointer(&claim, claim_free);
	return claim;
}

GPtrArray *claims_parse(const char *text, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
	g_autoptr(GPtrArray) claims = g_ptr_array_new_with_free_func((GDestroyNotify)claim_free);
	struct claim *claim;
	GStrv line = lines;

	for (; *line && claims->len < MAX_SOURCES && (claim = parse_line(*line)); line++)
		g_ptr_array_add(claims, claim);
	if (claims->len > 0 && *line && !**line && !line[1])
		return g_steal_pointer(&claims);
	error_set(error, "the saved claims cannot be understood");
	return NULL;
}
