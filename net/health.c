#include "net/health.h"

#include "core/forwarding/overload.h"
#include "federation/federation.h"
#include "formats/json/json.h"
#include "net/server.h"

#include <inttypes.h>

/* A working overlay loses up to a percent or two, to the delay of its links. */
static const double most_healthy_loss = 0.05;

G_GNUC_PRINTF(3, 4)
static void add_reason(json_object *reasons, const char *kind, const char *format, ...)
{
	json_object *reason = json_add_object(reasons);
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	json_put_text(reason, "kind", kind);
	json_put_text(reason, "text", text);
}

static void judge_load(json_object *reasons, const struct node *node, const struct load *load)
{
	if (load->nan_subscriptions > 0)
		add_reason(reasons, "nan", "%" PRIu64 " of %" PRIu64 " subscriptions %s NaN",
		           load->nan_subscriptions, load->subscriptions,
		           load->nan_subscriptions == 1 ? "has" : "have");
	if (load->subscriptions > 0 && load->fidelity_loss > most_healthy_loss)
		add_reason(reasons, "loss",
		           "copies were outside their tolerances for %.0f%% of the last minute",
		           100 * (double)MIN(load->fidelity_loss, 1));
	if (load->lag > overload_limit(node))
		add_reason(reasons, "behind", "an update to a dependent has waited for %.1f s",
		           nanos_to_seconds(load->lag));
}

static void judge_sources(json_object *reasons, const struct server *server)
{
	g_autoptr(GPtrArray) claimants = federation_sources(server->federation);

	if (!node_is_ready(server->node)) {
		add_reason(reasons, "cut_off", "it is in touch with no source");
		return;
	}
	for (guint i = 0; i < claimants->len; i++) {
		const struct claimant *claimant = claimants->pdata[i];

		if (!claimant->membership->is_ready)
			add_reason(reasons, "source_away", "the source %s is away",
			           claimant->claim->name);
	}
}

/* The result owns `reasons`. */
static json_object *describe(json_object *reasons, bool is_ready)
{
	json_object *health = json_object_new_object();
	const char *state = json_object_array_length(reasons) > 0 ? "degraded" : "ok";

	json_put_text(health, "state", is_ready ? state : "down");
	json_object_object_add(health, "reasons", reasons);
	return health;
}

json_object *health_describe(const struct server *server)
{
	json_object *reasons = json_object_new_array();
	struct node_stats stats = node_stats(server->node);

	judge_sources(reasons, server);
	judge_load(reasons, server->node, &stats.load);
	return describe(reasons, node_is_ready(server->node));
}

json_object *health_describe_member(const struct server *server, const struct load *load)
{
	json_object *reasons = json_object_new_array();

	judge_load(reasons, server->node, load);
	return describe(reasons, true);
}

bool health_is_ok(const struct server *server)
{
	g_autoptr(json_object) health = health_describe(server);

	return json_count(health, "reasons") == 0;
}
