#include "client/token.h"

#include "client/request.h"
#include "client/subscriptions.h"
#include "client/updates.h"

#include <stdlib.h>
#include <string.h>

enum { REFRESH_INTERVAL_MS = 1000 };

/* After a refusal the old token stands, so the connection goes on until that token ends. */
static bool renewal_answered(struct nearcast *client, void *subject, struct answer *answer)
{
	struct failure refusal;

	(void)subject;
	if (answer->type != ANSWER_ERROR)
		return true;
	client_note_refusal(client, &refusal, "the new token", answer);
	client_report(client, NEARCAST_EVENT_TOKEN_REFUSED, &refusal);
	return true;
}

/* Takes ownership of `token`, and shows it to the node if it differs from the last one. */
static bool replace(struct nearcast *client, char *token)
{
	static const struct request_kind renewal = {.answered = renewal_answered};
	bool is_new = !client->token || strcmp(token, client->token) != 0;

	free(client->token);
	client->token = token;
	return !is_new || client->phase == PHASE_PAUSED ||
	       request_send(client, &renewal, NULL, REQUEST_WORDS("AUTH", token));
}

enum nearcast_result nearcast_set_token(struct nearcast *client, const char *token)
{
	char *copy = strdup(token);

	return client_result(client,
	                     copy ? replace(client, copy) : failure_no_memory(&client->failure));
}

void nearcast_set_token_source(struct nearcast *client, nearcast_token_source *source,
                               void *context)
{
	client->token_source = source;
	client->token_context = context;
}

bool token_refresh(struct nearcast *client, bool is_urgent)
{
	if (!client->token_source || (!is_urgent && client_now_ms() < client->token_due_ms))
		return true;
	char *token = client->token_source(client->token_context);

	client->token_due_ms = client_now_ms() + REFRESH_INTERVAL_MS;
	return !token || replace(client, token);
}

static bool names_pattern(struct span error, const struct subscription *pattern)
{
	struct span opening = span_of("ERR cannot follow all of \"");
	struct span text = span_of(pattern->text);

	return span_starts_with(error, opening) &&
	       span_starts_with(span_after(error, opening.length), text) &&
	       span_starts_with(span_after(error, opening.length + text.length), span_of("\":"));
}

/*
 * Ends the pattern that has more matches than the token allows. It is not sent to the next node,
 * which would close the connection for the same reason.
 */
static void end_pattern(struct nearcast *client, const struct answer *answer)
{
	struct failure refusal;

	updates_suspend_all(client);
	for (struct subscription *each = client->subscriptions[true]; each; each = each->hh.next)
		if (names_pattern(answer->parts[0], each)) {
			client_note_refusal(client, &refusal, each->text, answer);
			nearcast_unsubscribe_pattern(client, each->text);
			client_report(client, NEARCAST_EVENT_SUBSCRIPTION_REFUSED, &refusal);
			return;
		}
}

bool token_ends_connection(struct nearcast *client, const struct answer *answer)
{
	if (answer->type != ANSWER_ERROR || client->phase != PHASE_READY ||
	    !strstr(answer->parts[0].bytes, "\": this token has a limit of "))
		return false;
	end_pattern(client, answer);
	failure_set(&client->failure, NEARCAST_FORBIDDEN, "%s", answer_error_text(answer));
	return true;
}
