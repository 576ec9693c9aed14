#include "lab/sim/traffic_meter.h"

#include "formats/csv/table.h"
#include "lab/sim/upkeep.h"

#include <inttypes.h>

static bool is_within_period(const struct traffic_meter *traffic, const struct journey *journey)
{
	return traffic->start <= journey->sent && journey->sent <= traffic->end;
}

static void count(void *context, const struct journey *journey)
{
	struct traffic_meter *traffic = context;

	/* A MESSAGE_SELECT is only a prefix of the next message, so it is not counted. */
	if (!is_within_period(traffic, journey) || journey->message->kind == MESSAGE_SELECT)
		return;
	if (journey->message->kind == MESSAGE_UPDATE)
		traffic->updates++;
	else if (journey->message->kind == MESSAGE_ERROR_SAMPLE)
		traffic->samples++;
	else if (upkeep_includes(journey->message))
		traffic->heartbeats++;
	else
		traffic->control_messages++;
}

/* Links come and go slowly, so it is enough to count them once a second. */
void traffic_meter_estimate_heartbeats(struct traffic_meter *traffic, const struct network *network)
{
	nanos elapsed = network_now(network) - traffic->start - traffic->estimated_for;

	if (elapsed == 0 || (elapsed < SECOND && network_now(network) < traffic->end))
		return;
	traffic->estimated_heartbeats += upkeep_rate(network) * nanos_to_seconds(elapsed);
	traffic->estimated_for += elapsed;
}

static void append_seconds(GString *row, nanos time)
{
	int64_t microseconds = (ABS(time) + MICROSECOND / 2) / MICROSECOND;
	char text[sizeof("-9223372036854.775807,")];

	g_string_append_len(row, text,
	                    snprintf(text, sizeof(text), "%s%" PRId64 ".%06" PRId64 ",",
	                             time < 0 ? "-" : "", microseconds / 1000000,
	                             microseconds % 1000000));
}

static void log_update(void *context, const struct journey *journey)
{
	const struct traffic_meter *traffic = context;
	const struct message *message = journey->message;

	if (!traffic->log || message->kind != MESSAGE_UPDATE || !is_within_period(traffic, journey))
		return;
	const struct span cells[] = {span_of(journey->from->address), span_of(journey->to->address),
	                             message->update.item,
	                             span_of(message->update.reading.value.text)};
	g_autoptr(GString) row = g_string_new(NULL);

	append_seconds(row, journey->sent + traffic->trace_offset);
	append_seconds(row, journey->arrival + traffic->trace_offset);
	for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
		table_append_cell(row, cells[i]);
		g_string_append_c(row, i + 1 < G_N_ELEMENTS(cells) ? ',' : '\n');
	}
	fwrite(row->str, 1, row->len, traffic->log);
}

struct network_hooks traffic_meter_hooks(struct traffic_meter *traffic)
{
	return (struct network_hooks){
		.context = traffic, .sent = count, .arrived = log_update, .discarded = log_update};
}
