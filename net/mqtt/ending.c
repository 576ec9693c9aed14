#include "net/mqtt/ending.h"

#include "core/clients/withdrawal.h"
#include "core/state/node_state.h"
#include "net/mqtt/reply.h"

struct mqtt_ending {
	struct job job;
	struct mqtt_client *client;
	GError *cause;
	struct withdrawal withdrawal;
};

void mqtt_ending_cancel(struct mqtt_client *client)
{
	struct mqtt_ending *ending = g_steal_pointer(&client->ending);

	if (!ending)
		return;
	job_cancel(&client->subscriber.node->work, &ending->job);
	withdrawal_clear(&ending->withdrawal);
	g_error_free(ending->cause);
	g_free(ending);
}

/* Mosquitto's bridge takes any DISCONNECT for a clean end, and still says it is connected. */
static void write_disconnect(struct mqtt_client *client, const GError *why)
{
	char reason = (char)mqtt_reason_of(why, MQTT_FAILURE);
	bool is_like_bridge = client->is_mirror && client->echoes;

	if (client->version == MQTT_5 && !is_like_bridge)
		mqtt_write_reply(client, MQTT_DISCONNECT, (struct span){&reason, 1}, why,
		                 span_of(""));
}

static void write_refusal(struct mqtt_client *client, const GError *why)
{
	/* The return codes of 3.1.1, from 1. */
	static const char old_reasons[] = {(char)MQTT_BAD_VERSION, (char)MQTT_BAD_CLIENT_ID,
	                                   (char)MQTT_BUSY, (char)MQTT_BAD_PASSWORD,
	                                   (char)MQTT_NOT_AUTHORIZED};
	enum mqtt_reason reason = mqtt_reason_of(why, MQTT_REFUSED_HERE);
	/* CONNACK has no reason for a server that stops (3.2.2.2). */
	char body[2] = {0, (char)(reason == MQTT_SHUTTING_DOWN ? MQTT_BUSY : reason)};
	const char *old = memchr(old_reasons, body[1], sizeof(old_reasons));

	if (client->version != MQTT_5 && !old)
		return;
	if (client->version != MQTT_5)
		body[1] = (char)(old - old_reasons + 1);
	mqtt_write_reply(client, MQTT_CONNACK, (struct span){body, sizeof(body)}, why, span_of(""));
}

static void finish(struct mqtt_client *client)
{
	const GError *cause = client->ending->cause;

	(client->is_connected ? write_disconnect : write_refusal)(client, cause);
	if (client->port->listener)
		mqtt_note(client, "its connection was ended: %s", cause->message);
	connection_finish(client->connection);
	mqtt_ending_cancel(client);
}

static bool end_some(struct job *job)
{
	struct mqtt_ending *ending = OWNER_OF(job, struct mqtt_ending, job);
	struct mqtt_client *client = ending->client;
	bool gets_nan = client->is_mirror || !client->port->listener;

	while (gets_nan && withdrawal_step(&ending->withdrawal, &client->subscriber))
		if (!work_remains(&client->subscriber.node->work))
			return false;
	finish(client);
	return true;
}

/* The first cause stands. Returns false if the client has been told of that already. */
static bool begin(struct mqtt_client *client, GError *why)
{
	if (client->is_ending) {
		g_error_free(why);
		return client->ending;
	}
	client->is_ending = true;
	client->ending = g_new(struct mqtt_ending, 1);
	*client->ending = (struct mqtt_ending){.client = client, .cause = why};
	subscriber_suspend(&client->subscriber, true);
	connection_pause_input(client->connection);
	return true;
}

void mqtt_client_end(struct mqtt_client *client, GError *why)
{
	if (begin(client, why))
		job_start(&client->subscriber.node->work, &client->ending->job, end_some);
}

void mqtt_client_end_soon(struct mqtt_client *client, GError *why)
{
	if (begin(client, why))
		job_defer(&client->subscriber.node->work, &client->ending->job, end_some);
}

void mqtt_client_cut_off(struct mqtt_client *client, GError *why)
{
	if (begin(client, why))
		finish(client);
}
