#include "core/protocol/fields.h"
#include "core/value/tuple.h"

#define AT(type, member)                                       \
	{                                                      \
		FIELD_##type, offsetof(struct message, member) \
	}

/* The fields that change most often come first, where they are cheapest to mark as changed. */
static const struct field fields[MESSAGE_KINDS][MOST_FIELDS + 1] = {
	[MESSAGE_GREETING] = {AT(NUMBER, greeting.node), AT(FLAG, greeting.is_apart),
                              AT(NAME, greeting.name)},
	[MESSAGE_SELECT] = {AT(NUMBER, select.lane)},
	[MESSAGE_OPEN] = {AT(NAME, open.overlay), AT(NUMBER, open.expected)},
	[MESSAGE_MEET] = {AT(NAME, meet.source), AT(NUMBER, meet.expected), AT(TEXT, meet.address)},
	[MESSAGE_PREFIX] = {AT(TEXT, prefix.text)},
	[MESSAGE_STANDBY] = {AT(NAME, standby.address)},
	[MESSAGE_CLAIM] = {AT(NUMBER, claim.distance), AT(NAME, claim.name),
                           AT(TEXT, claim.address), AT(NUMBER, claim.node),
                           AT(NUMBER, claim.lineage), AT(NUMBER, claim.version),
                           AT(DURATION, claim.stale_after), AT(NUMBER, claim.epoch)},
	[MESSAGE_CLAIMS_END] = {AT(FLAG, claims_end.knows_owners)},
	[MESSAGE_TUNNEL] = {AT(NUMBER, tunnel.target), AT(NUMBER, tunnel.relays)},
	[MESSAGE_CARRY] = {AT(TEXT, carry.bytes), AT(FLAG, carry.is_routine)},
	[MESSAGE_JOIN] = {AT(NAME, join.name), AT(TEXT, join.address), AT(NUMBER, join.degree),
                          AT(DURATION, join.send_cost), AT(DURATION, join.stale_after),
                          AT(NUMBER, join.former.identity), AT(NUMBER, join.former.epoch),
                          AT(NUMBER, join.former.attempt), AT(NUMBER, join.former.taken),
                          AT(DURATION, join.former.vouched_at)},
	[MESSAGE_DELAY] = {AT(NUMBER, delay.member), AT(DURATION, delay.one_way),
                           AT(FLAG, delay.has_dialled)},
	[MESSAGE_NEED] = {AT(NAME, need.item), AT(RADIUS, need.radius),
                          AT(FLAG, need.is_for_parts)},
	[MESSAGE_SETTLED] = {AT(NAME, settled.item), AT(NUMBER, settled.assignment)},
	[MESSAGE_RESYNC] = {AT(NAME, resync.item), AT(RADIUS, resync.radius),
                            AT(NUMBER, resync.sequence), AT(FLAG, resync.dependents_missed_tags)},
	[MESSAGE_WATCH] = {AT(TEXT, watch.channel), AT(NUMBER, watch.number)},
	[MESSAGE_UNWATCH] = {AT(TEXT, unwatch.channel)},
	[MESSAGE_LOAD] = {AT(DURATION, load.send_cost), AT(DURATION, load.lag),
                          AT(NUMBER, load.backlog), AT(NUMBER, load.subscriptions),
                          AT(NUMBER, load.updates_in), AT(NUMBER, load.updates_out),
                          AT(NUMBER, load.deliveries), AT(NUMBER, load.filtered),
                          AT(NUMBER, load.bytes_in), AT(NUMBER, load.bytes_out),
                          AT(NUMBER, load.uplink), AT(NUMBER, load.slowest_link),
                          AT(FLOAT, load.fidelity_loss), AT(NUMBER, load.link_use),
                          AT(NUMBER, load.nan_subscriptions)},
	[MESSAGE_OVERLOAD] = {AT(DURATION, overload.lag)},
	[MESSAGE_PLAN_PART] = {AT(NUMBER, plan_part.source), AT(NUMBER, plan_part.term_key),
                               AT(FLOAT, plan_part.variance), AT(FLOAT, plan_part.shared)},
	[MESSAGE_PLAN_REQUEST] = {AT(NUMBER, plan_request.number), AT(NUMBER, plan_request.key),
                                  AT(FLOAT, plan_request.radius), AT(FLOAT, plan_request.gain),
                                  AT(FLAG, plan_request.is_source),
                                  AT(FLAG, plan_request.is_delegate)},
	[MESSAGE_PLAN_INPUT] = {AT(NUMBER, plan_input.number), AT(NUMBER, plan_input.parts),
                                AT(NUMBER, plan_input.node), AT(FLOAT, plan_input.delay)},
	[MESSAGE_KEPT] = {AT(NAME, kept.item), AT(NUMBER, kept.provider),
                          AT(FLOAT, kept.terms.weight), AT(FLOAT, kept.terms.tolerance),
                          AT(FLOAT, kept.terms.early), AT(FLOAT, kept.terms.top_up)},
	[MESSAGE_WELCOME] = {AT(NUMBER, welcome.identity), AT(NUMBER, welcome.epoch),
                             AT(FLAG, welcome.source_tags), AT(FLAG, welcome.keeps_place),
                             AT(NUMBER, welcome.lineage)},
	[MESSAGE_WELCOME_BACK] = {AT(NUMBER, welcome_back.taken),
                                  AT(FLAG, welcome_back.doubts_all)},
	[MESSAGE_REFUSE] = {AT(TEXT, refuse.reason)},
	[MESSAGE_PROBE] = {AT(NUMBER, probe.member), AT(TEXT, probe.address),
                           AT(NUMBER, probe.node)},
	[MESSAGE_ASSIGN] = {AT(NAME, assign.item), AT(NUMBER, assign.number),
                            AT(NUMBER, assign.provider), AT(TEXT, assign.address),
                            AT(FLOAT, assign.terms.weight), AT(FLOAT, assign.terms.tolerance),
                            AT(FLOAT, assign.terms.early), AT(FLOAT, assign.terms.top_up),
                            AT(NUMBER, assign.node)},
	[MESSAGE_MATCH] = {AT(NAME, match.item), AT(TEXT, match.channel),
                           AT(NUMBER, match.sequence), AT(FLAG, match.is_first)},
	[MESSAGE_ALL_MATCHED] = {AT(TEXT, all_matched.channel), AT(NUMBER, all_matched.number)},
	[MESSAGE_SHORTAGE] = {AT(FLAG, shortage.is_short)},
	[MESSAGE_DISMISS] = {AT(NUMBER, dismiss.member)},
	[MESSAGE_OPEN_STREAM] = {AT(NUMBER, open_stream.stream), AT(NUMBER, open_stream.key),
                                 AT(NUMBER, open_stream.identity),
                                 AT(NUMBER, open_stream.connection), AT(FLAG, open_stream.has_mode),
                                 AT(NUMBER, open_stream.mode), AT(BYTES, open_stream.token)},
	[MESSAGE_REQUESTS] = {AT(NUMBER, requests.stream), AT(NUMBER, requests.offset),
                              AT(BYTES, requests.bytes)},
	[MESSAGE_CLOSE_STREAM] = {AT(NUMBER, close_stream.stream),
                                  AT(DURATION, close_stream.silence)},
	[MESSAGE_REPLIES] = {AT(NUMBER, replies.stream), AT(BYTES, replies.bytes)},
	[MESSAGE_ENLIST] = {AT(TEXT, enlist.address), AT(NUMBER, enlist.identity),
                            AT(NUMBER, enlist.secret), AT(NUMBER, enlist.epoch),
                            AT(FLAG, enlist.has_store), AT(FLAG, enlist.is_warm)},
	[MESSAGE_ENLISTED] = {AT(NUMBER, enlisted.epoch), AT(NUMBER, enlisted.position)},
	[MESSAGE_LOG] = {AT(BYTES, log.bytes), AT(NUMBER, log.position), AT(NUMBER, log.settled),
                         AT(DURATION, log.clock), AT(DURATION, log.vouched_at),
                         AT(DURATION, log.since_1970), AT(NUMBER, log.cue),
                         AT(FLAG, log.is_listed)},
	[MESSAGE_CONFIRM] = {AT(NUMBER, confirm.position), AT(DURATION, confirm.echo),
                             AT(DURATION, confirm.clock), AT(NUMBER, confirm.taken),
                             AT(FLAG, confirm.has_items)},
	[MESSAGE_HELLO] = {AT(NUMBER, hello.epoch), AT(NUMBER, hello.provider),
                           AT(DURATION, hello.stale_after)},
	[MESSAGE_WANT] = {AT(NAME, want.item), AT(NUMBER, want.slot), AT(NUMBER, want.request),
                          AT(RADIUS, want.radius), AT(NUMBER, want.sequence),
                          AT(NUMBER, want.floor), AT(FLOAT, want.terms.weight),
                          AT(FLOAT, want.terms.tolerance), AT(FLOAT, want.terms.early),
                          AT(FLOAT, want.terms.top_up)},
	[MESSAGE_DROP] = {AT(NUMBER, drop.slot)},
	[MESSAGE_PING] = {AT(DURATION, ping.clock)},
	[MESSAGE_PONG] = {AT(DURATION, pong.clock)},
	[MESSAGE_ANSWER] = {AT(DURATION, answer.clock), AT(NUMBER, answer.received)},
	[MESSAGE_RECEIPT] = {AT(NUMBER, receipt.taken)},
	[MESSAGE_HEARTBEAT] = {AT(DURATION, heartbeat.clock), AT(DURATION, heartbeat.lag),
                               AT(DURATION, heartbeat.link_lag), AT(FLAG, heartbeat.is_mark),
                               AT(NUMBER, heartbeat.other_lanes)},
	[MESSAGE_ERROR_SAMPLE] = {AT(NUMBER, error_sample.slot), AT(DIFFERENCE, error_sample.error),
                                  AT(DIFFERENCE, error_sample.baseline),
                                  AT(FLOAT, error_sample.seconds)},
	[MESSAGE_UPDATE] = {AT(NAME, update.item)},
	[MESSAGE_VOUCH] = {AT(NAME, update.item)},
};

const struct field *message_fields(enum message_kind kind)
{
	return fields[kind];
}

size_t message_copy_size(const struct message *message)
{
	size_t size = sizeof(*message) +
	              (message_tuple(message) ? tuple_size(message_tuple(message)) : 0);

	for (const struct field *field = fields[message->kind]; field->type; field++)
		if (field_is_span(field))
			size += ((const struct span *)field_in(message, field))->length;
	return size;
}

struct message *message_copy(void *memory, const struct message *message)
{
	struct message *copy = memory;
	char *texts = (char *)(copy + 1);

	*copy = *message;
	if (message_tuple(message)) {
		copy->update.reading.value.tuple = tuple_copy_into(texts, message_tuple(message));
		texts += tuple_size(message_tuple(message));
	}
	for (const struct field *field = fields[message->kind]; field->type; field++) {
		struct span *text = field_in(copy, field);

		if (field_is_span(field) && text->length > 0) {
			text->bytes = memcpy(texts, text->bytes, text->length);
			texts += text->length;
		}
	}
	return copy;
}
