#include "tests/conversation/talker.h"

struct talker *talker_new(const struct dialect *dialect, const struct local_node *node,
                          struct script *script)
{
	struct talker *talker = g_new0(struct talker, 1);

	talker->dialect = dialect;
	talker->reader = dialect->reader_new(&talker->deliveries);
	talker->input = g_string_new(NULL);
	endpoint_connect(&talker->endpoint, node->addresses[dialect->port]);
	talker->is_customer = script->has_only_customers;
	if (dialect->opening)
		dialect->opening(script, talker->endpoint.unsent);
	return talker;
}

void talker_free(struct talker *talker)
{
	endpoint_close(&talker->endpoint);
	talker->dialect->reader_free(talker->reader);
	g_string_free(talker->input, true);
	g_free(talker);
}

bool talker_turn(struct talker *talker)
{
	if (talker->has_ended)
		return false;
	gssize sent = endpoint_send(&talker->endpoint,
	                            talker->first_piece ? talker->first_piece : SIZE_MAX);
	gssize received =
		talker->is_stalled ? 0 : endpoint_receive(&talker->endpoint, talker->input);

	talker->first_piece = 0;
	talker->has_ended = received < 0;
	if (talker->is_customer && !talker->is_garbled)
		g_assert(!memmem(talker->input->str, talker->input->len, GRAMMAR_SECRET_DIGITS,
		                 strlen(GRAMMAR_SECRET_DIGITS)));
	if (talker->is_garbled)
		g_string_truncate(talker->input, 0);
	else if (received > 0)
		talker->dialect->read(talker->reader, talker->input);
	return sent > 0 || received > 0;
}
