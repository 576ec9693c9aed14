#include "client/client.h"

void client_wake(struct nearcast *client)
{
	if (!client->is_processing)
		watcher_wake(&client->watcher);
}

static void report(struct nearcast *client, enum nearcast_event_kind kind,
                   const struct failure *cause, uint64_t ordinal)
{
	struct nearcast_event event = {kind, cause->result, cause->text, ordinal};

	if (client->on_event)
		client->on_event(client->context, &event);
}

void client_report(struct nearcast *client, enum nearcast_event_kind kind,
                   const struct failure *cause)
{
	report(client, kind, cause, 0);
}

void client_reportf(struct nearcast *client, enum nearcast_event_kind kind,
                    enum nearcast_result result, const char *format, ...)
{
	struct failure cause;
	va_list arguments;

	va_start(arguments, format);
	failure_vset(&cause, result, format, arguments);
	va_end(arguments);
	client_report(client, kind, &cause);
}

enum nearcast_result client_result(const struct nearcast *client, bool is_well)
{
	return is_well ? NEARCAST_OK : client->failure.result;
}

static enum nearcast_result result_of_refusal(const struct answer *answer)
{
	if (answer_is_error(answer, "NOAUTH ") || answer_is_error(answer, "NOPERM ") ||
	    answer_is_error(answer, "WRONGPASS "))
		return NEARCAST_FORBIDDEN;
	return answer_is_error(answer, "UNAVAILABLE ") ? NEARCAST_NOT_CONNECTED : NEARCAST_REFUSED;
}

void client_note_refusal(const struct nearcast *client, struct failure *failure,
                         const char *subject, const struct answer *answer)
{
	failure_set(failure, result_of_refusal(answer), "%s refused %.300s: %s", client->node.text,
	            subject, answer_error_text(answer));
}

void client_refuse_values(struct nearcast *client, const char *subject, const struct answer *answer,
                          uint64_t ordinal)
{
	struct failure refusal;

	client_note_refusal(client, &refusal, subject, answer);
	if (client->publishing.result == NEARCAST_OK)
		client->publishing = refusal;
	report(client, NEARCAST_EVENT_VALUE_REFUSED, &refusal, ordinal);
}

bool client_not_understood(struct nearcast *client)
{
	return failure_set(&client->failure, NEARCAST_NOT_CONNECTED,
	                   "it does not answer as a nearcast node does");
}

bool client_check_outside_handler(struct nearcast *client)
{
	return !client->is_processing || failure_set(&client->failure, NEARCAST_MISUSE,
	                                             "a handler cannot wait for its own client");
}
