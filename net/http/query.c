/* The parameters that several routes take. */
#include "net/http/routes.h"
#include "net/io/pace.h"

bool route_next_channel(const struct exchange *exchange, struct named_channel *channel)
{
	const GArray *parameters = exchange->request.parameters;

	while (channel->next < parameters->len) {
		const struct parameter *parameter =
			&g_array_index(parameters, struct parameter, channel->next++);
		bool is_pattern = !strcmp(parameter->name, "pattern");

		channel->text = span_of(parameter->value);
		channel->kind = is_pattern ? CHANNEL_PATTERN : channel_kind_of(channel->text);
		if (is_pattern || !strcmp(parameter->name, "item"))
			return true;
	}
	return false;
}

bool route_read_pace(const struct exchange *exchange, nanos *pace, GError **error)
{
	const char *text = http_request_parameter(&exchange->request, "pace");

	return !*text || pace_parse(span_of(text), pace, error);
}
