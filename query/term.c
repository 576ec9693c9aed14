/* Makes terms from trees, shares the equal ones, and frees those that nothing reads. */
#include "common/span_table.h"
#include "query/behaviours.h"
#include "query/scanner.h"

const struct behaviour *behaviour_of(const struct expression *expression)
{
	static const struct behaviour *const by_operation[OPERATIONS] = {
		[OPERATION_ITEM] = &item_behaviour,
		[OPERATION_TUPLE] = &tuple_behaviour,
		[OPERATION_STREAM] = &stream_behaviour,
		[OPERATION_DEFINITION] = &definition_behaviour,
		[OPERATION_CHANGE] = &change_behaviour,
		[OPERATION_TWAVG] = &time_window_behaviour,
		[OPERATION_TWMIN] = &time_window_behaviour,
		[OPERATION_TWMAX] = &time_window_behaviour,
		[OPERATION_ESTIMATE] = &estimate_behaviour,
		[OPERATION_HYSTERESIS] = &hysteresis_behaviour,
		[OPERATION_AGE] = &age_behaviour,
		[OPERATION_SENSOR] = &sensor_behaviour,
		[OPERATION_FUSE] = &fusion_behaviour,
		[OPERATION_FUSE_MIN] = &fusion_behaviour,
		[OPERATION_QUALITY] = &fusion_metric_behaviour,
		[OPERATION_CONFIDENCE] = &fusion_metric_behaviour,
	};
	enum operation operation = expression->operation;

	if (by_operation[operation])
		return by_operation[operation];
	if (expression->window.length)
		return &window_behaviour;
	if (operation_aggregates(operation) && expression->text)
		return &pattern_behaviour;
	if (operation_aggregates(operation) || operation_chains(operation))
		return &aggregate_behaviour;
	if (notations[operation].binding == BINDING_COMPARISON)
		return &comparison_behaviour;
	return &arithmetic_behaviour;
}

static uint32_t hash_of(const char *key)
{
	return span_hash(span_of(key));
}

static bool has_key(const void *term, const void *key)
{
	return g_str_equal(((const struct term *)term)->key, key);
}

static void disconnect(struct term *reader)
{
	for (unsigned i = 0; i < reader->edge_count; i++) {
		struct edge *edge = reader->edges[i];

		if (!edge->is_muted)
			LIST_REMOVE(edge, among_readers);
		term_unref(edge->operand);
		g_free(edge);
	}
	reader->graph->edges -= reader->edge_count;
	work_charge(reader->graph->work, reader->edge_count * WORK_LOOK);
	g_free(reader->edges);
}

void term_unref(struct term *term)
{
	if (--term->references > 0)
		return;
	table_remove(&term->graph->terms, hash_of(term->key), term);
	work_charge(term->graph->work, WORK_STEP);
	if (term->state && term->behaviour->stop)
		term->behaviour->stop(term);
	g_free(term->state);
	disconnect(term);
	decimal_clear(&term->value);
	g_free(term->key);
	g_free(term);
}

static bool refuse_tuple(const struct expression *operand, GError **error)
{
	g_autofree char *text = expression_spell(operand);

	return error_set(error,
	                 "%s is a tuple, so nothing can be calculated from it; use its parts",
	                 quote(text + 1).text);
}

static bool start(struct term *term, const struct expression *expression, const GPtrArray *operands,
                  GError **error)
{
	/*
	 * A definition adds no height. If it is computed before its operand, it is computed again.
	 */
	unsigned rise = term->operation != OPERATION_DEFINITION;

	term->has_history = term->behaviour->save;
	term->is_tuple = term->operation == OPERATION_TUPLE;
	for (unsigned i = 0; i < operands->len; i++) {
		struct term *operand = g_ptr_array_index(operands, i);

		if (operand->is_tuple && term->operation != OPERATION_DEFINITION)
			return refuse_tuple(expression_operand(expression, i), error);
		term->is_tuple |= operand->is_tuple;
		term->height = MAX(term->height, operand->height + rise);
		term->is_constant &= operand->is_constant;
		term->has_history |= operand->has_history;
		if (!term_connect(term, operand, error))
			return false;
	}
	if (term->height > GRAPH_MAX_HEIGHT)
		return error_set(error,
		                 "with its definitions, it nests more deeply than the limit of %d",
		                 GRAPH_MAX_HEIGHT);
	if (term->behaviour->start && !term->behaviour->start(term, expression, error))
		return false;
	if (term->behaviour->compute) {
		term->behaviour->compute(term, &term->value);
		decimal_round(&term->value);
	}
	return true;
}

/* Equal operands are already one term, so their addresses can stand for them in the key. */
static char *key_of(const struct expression *expression, const GPtrArray *operands)
{
	g_autoptr(GString) key = g_string_new(NULL);

	g_string_append_c(key, (char)('A' + expression->operation));
	g_string_append(key, expression->text ? expression->text : "");
	for (unsigned i = 0; operands && i < operands->len; i++)
		g_string_append_printf(key, "\t%p", g_ptr_array_index(operands, i));
	expression_spell_settings(expression, key);
	return g_strdup(key->str); /* without the room that a GString keeps to spare */
}

static struct term *find(const struct graph *graph, const struct expression *expression,
                         const char *key)
{
	struct term *defined = expression->operation == OPERATION_ITEM
	                               ? g_hash_table_lookup(graph->definitions, expression->text)
	                               : NULL;

	return defined ? defined : table_find(&graph->terms, hash_of(key), has_key, key);
}

static struct term *share(struct graph *graph, const struct expression *expression,
                          const GPtrArray *operands, GError **error)
{
	g_autofree char *key = key_of(expression, operands);
	struct term *term = find(graph, expression, key);

	if (term) {
		if (term->operation == OPERATION_ITEM)
			input_catch_up(term);
		term->references++;
		return term;
	}
	term = g_new(struct term, 1);
	*term = (struct term){
		.behaviour = behaviour_of(expression),
		.graph = graph,
		.flip_free = INTERVAL_EMPTY,
		.is_constant = operands->len > 0 || expression->operation == OPERATION_NUMBER,
		.operation = expression->operation,
		.references = 1,
		.key = g_steal_pointer(&key),
	};
	table_add(&graph->terms, hash_of(term->key), term);
	work_charge(graph->work, WORK_STEP);
	if (start(term, expression, operands, error))
		return term;
	term_unref(term);
	return NULL;
}

static void release_operand(void *operand)
{
	term_unref(operand);
}

struct term *term_obtain(struct graph *graph, struct span text, const struct expression *expression,
                         GError **error)
{
	g_autoptr(GPtrArray) operands = g_ptr_array_new_with_free_func(release_operand);

	for (unsigned i = 0; i < expression->operands->len; i++) {
		struct term *operand =
			term_obtain(graph, text, expression_operand(expression, i), error);

		if (!operand)
			return NULL;
		g_ptr_array_add(operands, operand);
	}
	struct term *term = share(graph, expression, operands, error);

	if (!term)
		error_point_at(error, text, expression->place);
	return term;
}

bool graph_follows(const struct graph *graph, const char *item)
{
	const struct expression leaf = {.operation = OPERATION_ITEM, .text = (char *)item};
	g_autofree char *key = key_of(&leaf, NULL);

	return table_find(&graph->terms, hash_of(key), has_key, key);
}
