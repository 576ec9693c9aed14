/* Sensors, their fusion, and its metrics: quality() and confidence(). */
#include "query/behaviours.h"
#include "query/sensor_choice.h"

#include <math.h>

struct fusion {
	struct sensor_criteria criteria;
	double least_confidence;
	struct sensor_choice choice;
	/* The choice is made again only when these inputs change. */
	unsigned usable;
	struct sensor_quality qualities[];
};

static const struct decimal *sensor_part(const struct term *sensor, unsigned part)
{
	return &term_operand(sensor, part)->value;
}

static double sensor_variance(const struct term *sensor)
{
	return sensor->edge_count > SENSOR_VARIANCE
	               ? decimal_to_double(sensor_part(sensor, SENSOR_VARIANCE))
	               : 0;
}

static void compute_sensor(struct term *sensor, struct decimal *result)
{
	decimal_set(result, sensor_part(sensor, SENSOR_READING));
	result->is_nan |=
		sensor_part(sensor, SENSOR_MEAN)->is_nan || !(sensor_variance(sensor) >= 0);
}

const struct behaviour sensor_behaviour = {.compute = compute_sensor, .reports_repeats = true};

static void choose(struct term *term)
{
	struct fusion *fusion = term->state;
	unsigned usable = 0;
	bool is_outdated = false;

	for (unsigned i = 0; i < term->edge_count; i++) {
		const struct term *sensor = term_operand(term, i);

		if (sensor->value.is_nan)
			continue;
		struct sensor_quality *kept = &fusion->qualities[usable++];
		struct sensor_quality fresh = {i,
		                               decimal_to_double(sensor_part(sensor, SENSOR_MEAN)),
		                               sensor_variance(sensor)};

		is_outdated |= kept->sensor != i || kept->mean != fresh.mean ||
		               kept->variance != fresh.variance;
		*kept = fresh;
	}
	if (is_outdated || usable != fusion->usable) {
		fusion->choice = sensors_choose(&fusion->criteria, fusion->qualities, usable);
		work_charge(term->graph->work, fusion->choice.compared * WORK_LOOK);
	}
	work_charge(term->graph->work, usable * WORK_TERM);
	fusion->usable = usable;
}

/* The average, or the least, of one part of the sensors that are kept. NaN if there are none. */
static void merge(const struct term *term, unsigned part, bool by_minimum, struct decimal *result)
{
	const struct fusion *fusion = term->state;
	size_t count = 0;

	decimal_set_integer(result, 0);
	for (unsigned i = 0; i < term->edge_count; i++) {
		const struct decimal *value = sensor_part(term_operand(term, i), part);

		if (!(fusion->choice.kept >> i & 1))
			continue;
		if (!by_minimum)
			decimal_add(result, value);
		else if (count == 0 || decimal_compare(value, result) < 0)
			decimal_set(result, value);
		count++;
	}
	if (!by_minimum || count == 0)
		decimal_divide(result, &(struct decimal){.word = count});
}

static void compute_fusion(struct term *term, struct decimal *result)
{
	const struct fusion *fusion = term->state;

	choose(term);
	merge(term, SENSOR_READING, false, result);
	if (fusion->criteria.has_target && !(fusion->choice.confidence >= fusion->least_confidence))
		result->is_nan = true;
}

static bool start_fusion(struct term *term, const struct expression *expression,
                         G_GNUC_UNUSED GError **error)
{
	const struct goal *goal = &expression->goal;
	unsigned count = term->edge_count;
	struct fusion *fusion = g_malloc0(sizeof(*fusion) + count * sizeof(fusion->qualities[0]));

	term->state = fusion;
	fusion->least_confidence = goal->confidence ? g_ascii_strtod(goal->confidence, NULL) : 0.5;
	fusion->criteria = (struct sensor_criteria){
		.keep = goal->keep ? (unsigned)goal->keep : count,
		.by_minimum = term->operation == OPERATION_FUSE_MIN,
		.has_target = goal->target,
		.target = goal->target ? g_ascii_strtod(goal->target, NULL) : 0,
	};
	return true;
}

const struct behaviour fusion_behaviour = {
	.start = start_fusion, .compute = compute_fusion, .reports_repeats = true};

static bool start_metric(struct term *term, const struct expression *expression, GError **error)
{
	const struct term *operand = term_behind_names(term_operand(term, 0));
	const struct fusion *fusion = operand->state;

	if (!operation_fuses(operand->operation))
		return error_set(error, "%s takes a fuse(...), or the name that one is defined by",
		                 notations[expression->operation].symbol);
	if (term->operation == OPERATION_CONFIDENCE && !fusion->criteria.has_target)
		return error_set(error, "confidence takes a fusion that has a target");
	return true;
}

static void compute_metric(struct term *term, struct decimal *result)
{
	const struct term *operand = term_behind_names(term_operand(term, 0));
	const struct fusion *fusion = operand->state;
	const double millionths = fusion->choice.confidence * 1e6;
	bool is_known = !term_is_relayed(term_operand(term, 0));

	if (term->is_detached) {
		decimal_set(result, &term->value);
	} else if (is_known && term->operation == OPERATION_QUALITY) {
		merge(operand, SENSOR_MEAN, fusion->criteria.by_minimum, result);
	} else if (is_known && fusion->usable > 0 && !isnan(millionths)) {
		decimal_set_integer(result, lround(millionths));
		decimal_divide(result, &(struct decimal){.word = 1000000});
	} else {
		result->is_nan = true;
	}
}

const struct behaviour fusion_metric_behaviour = {.start = start_metric, .compute = compute_metric};
