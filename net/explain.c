#include "net/explain.h"

#include "combiner/combiner.h"
#include "core/protocol/delegated.h"
#include "core/value/sample_stream.h"
#include "formats/json/json.h"
#include "net/server.h"
#include "net/unknown.h"
#include "repository/repository.h"

#include <math.h>

struct explaining {
	json_object *step;
	struct unknown_search *search;
};

static void put_radius(json_object *step, fixed radius)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	json_put_text(step, "tolerance",
	              g_ascii_formatd(text, sizeof(text), "%.3g", fixed_to_double(radius)));
}

static json_object *step_new(struct span item, const char *how, const char *node)
{
	json_object *step = json_object_new_object();

	json_object_object_add(step, "item", json_string_of(item));
	json_put_text(step, "how", how);
	if (node)
		json_put_text(step, "node", node);
	return step;
}

/* An overlay has no name until its source is known. */
static json_object *step_at_source(struct span item, const struct membership *overlay)
{
	bool is_stream = name_is_stream(item);

	item.length -= is_stream ? strlen(STREAM_SUFFIX) : 0;
	json_object *step =
		step_new(item, name_is_expression(item) ? "evaluated" : "published", overlay->name);

	if (is_stream)
		json_put_flag(step, "every_sample", true);
	if (!overlay->is_ready)
		json_put_flag(step, "away", true);
	return step;
}

/* Only the delegate knows its own parts' tolerances, so the step gives its address. */
static json_object *step_at_delegate(const struct part *part)
{
	struct span expression = span_of(part->name);
	const char *address = repository_provider(part->owner, expression);

	name_take_delegate(&expression);
	json_object *step = step_new(expression, "delegated", NULL);

	if (address)
		json_put_text(step, "address", address);
	return step;
}

static json_object *step_of_item(const struct server *server, const struct item *item,
                                 double radius);

/* `share` is what the part may have once it has moved enough for that to pay. */
static json_object *step_of_part(const struct server *server, const struct part *part, fixed share)
{
	fixed radius = part->radii[RADIUS_ASKED];
	json_object *step;

	if (part->is_delegated)
		step = step_at_delegate(part);
	else if (part->owner)
		step = step_at_source(span_of(part->name), part->owner);
	else
		step = step_of_item(server, item_find(server->node->combiner, span_of(part->name)),
		                    0);
	put_radius(step, radius ? radius : share);
	if (!radius && share)
		json_put_flag(step, "exact_for_now", true);
	return step;
}

static json_object *step_of_item(const struct server *server, const struct item *item,
                                 double radius)
{
	if (item->membership != server->node->combiner)
		return step_at_source(item->name, item->membership);
	json_object *step = step_new(item->name, "combined", server->name);
	struct combination *combination = combiner_combination(item);

	if (!combination)
		return step;
	const GPtrArray *parts = combination_split(combination)->parts;
	g_autofree fixed *shares = g_new(fixed, parts->len);
	json_object *steps = json_object_new_array();

	combination_preview(combination, fmin(radius, combination_radius(combination)), shares);
	for (guint i = 0; i < parts->len; i++)
		json_object_array_add(steps, step_of_part(server, parts->pdata[i], shares[i]));
	json_object_object_add(step, "parts", steps);
	return step;
}

static json_object *first_step(const struct server *server, struct span text, GError **error)
{
	struct channel *channel = channel_open(server->node, CHANNEL_ITEM, text, error);
	struct tolerance tolerance;
	size_t name_length;

	if (!channel)
		return NULL;
	tolerance_split(text.bytes, text.length, &name_length, &tolerance, NULL);
	json_object *step = step_of_item(
		server, channel->item,
		fixed_to_double(tolerance_radius(&tolerance, &channel->item->reading.value)));

	json_put_text(step, "tolerance",
	              name_length < text.length ? channel->text.bytes + name_length + 1 : "0");
	if (channel->takes_repeats)
		json_put_flag(step, "every_sample", true);
	channel_unref(server->node, channel);
	return step;
}

struct explaining *explaining_start(struct server *server, struct span text,
                                    void (*ready)(void *context), void *context, GError **error)
{
	json_object *step = first_step(server, text, error);

	if (!step)
		return NULL;
	struct explaining *explaining = g_new(struct explaining, 1);

	*explaining =
		(struct explaining){step, unknown_search_start_deep(server, text, ready, context)};
	return explaining;
}

void explaining_free(struct explaining *explaining)
{
	unknown_search_free(explaining->search);
	json_object_put(explaining->step);
	g_free(explaining);
}

json_object *explaining_result(struct explaining *explaining)
{
	const GPtrArray *names = unknown_search_names(explaining->search);

	if (names && names->len > 0)
		json_object_object_add(explaining->step, "unknown", unknown_names_json(names));
	return names ? explaining->step : NULL;
}
