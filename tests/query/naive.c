#include "tests/query/naive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum kind { NUMBER, ITEM, PATTERN, UNARY, BINARY, LIST, AGE, HYSTERESIS, TIMED, WINDOW, WEIGHTED };

struct fraction {
	mpq_t exact;
	bool is_nan;
};

struct naive {
	enum kind kind;
	const char *word;
	struct naive *left;
	struct naive *right;
	unsigned items; /* a bit for each that it reads */
	int length;     /* of a window, in seconds or samples */
	bool by_count;
	bool tumbles;
	int low; /* of a hysteresis, as is the next */
	int high;
	char *text;
	struct fraction at[NAIVE_STEPS];
};

/* What an aggregate has seen. */
struct tally {
	struct fraction *result;
	const char *function;
	mpq_t weight;
	int count;
};

#define PICK(random, ...) pick(random, (const char *[]){__VA_ARGS__, NULL})

static const char *pick(GRand *random, const char **words)
{
	return words[g_rand_int_range(random, 0, (int)g_strv_length((char **)words))];
}

static void make_leaf(struct naive *naive, GRand *random)
{
	int item = g_rand_int_range(random, 0, NAIVE_ITEMS);

	if (naive->kind == NUMBER) {
		naive->word = PICK(random, "0", "1", "2.0", "0.5", "3", "1.25");
		naive->text = g_strdup(naive->word);
	} else if (naive->kind == ITEM) {
		naive->items = 1U << item;
		naive->text = g_strdup_printf("%c", 'A' + item);
	} else {
		naive->items = (2U << item) - 1;
		naive->text = g_strdup_printf("%s(\"[A-%c]\")", naive->word, 'A' + item);
	}
}

static struct naive *new_variable(GRand *random, int depth)
{
	struct naive *naive;

	while (!(naive = naive_new(random, depth))->items)
		naive_free(naive);
	return naive;
}

static void make_window(struct naive *naive, GRand *random, int depth)
{
	naive->left = new_variable(random, depth);
	naive->right = naive->kind == WEIGHTED ? new_variable(random, depth) : NULL;
	naive->word = naive->right ? "wavg" : naive->word;
	naive->length = g_rand_int_range(random, 1, 7);
	naive->by_count = g_rand_boolean(random);
	naive->tumbles = g_rand_boolean(random);
	naive->text = g_strdup_printf(
		"%s(%s%s%s, %s %d%s)", naive->word, naive->left->text, naive->right ? ", " : "",
		naive->right ? naive->right->text : "", naive->tumbles ? "every" : "last",
		naive->length, naive->by_count ? "" : "s");
}

/*
 * The arguments of these functions change only at events, so the history has all of their values.
 */
static void make_sensor_function(struct naive *naive, GRand *random, int depth)
{
	if (naive->kind == AGE) {
		int item = g_rand_int_range(random, 0, NAIVE_ITEMS);

		naive->items = 1U << item;
		naive->text = g_strdup_printf("age(%c)", 'A' + item);
		return;
	}
	while (!(naive->left = naive_new_with(random, depth, false))->items)
		naive_free(naive->left);
	if (naive->kind == HYSTERESIS) {
		naive->low = g_rand_int_range(random, -1, 3);
		naive->high = naive->low + g_rand_int_range(random, 0, 3);
		naive->text = g_strdup_printf("hysteresis(%s, %d, %d)", naive->left->text,
		                              naive->low, naive->high);
		return;
	}
	naive->word = PICK(random, "avg", "avg", "min", "max");
	naive->length = g_rand_int_range(random, 1, 7);
	naive->tumbles = g_rand_int_range(random, 0, 3) == 0;
	naive->text = g_strdup_printf("tw%s(%s, %s %ds)", naive->word, naive->left->text,
	                              naive->tumbles ? "every" : "last", naive->length);
}

static void make_operation(struct naive *naive, GRand *random, int depth)
{
	naive->left = naive_new(random, depth);
	if (naive->kind == UNARY) {
		naive->word = PICK(random, "-", "abs", "not", "change");
		naive->text = g_strdup_printf("(%s(%s))", naive->word, naive->left->text);
	} else if (naive->kind == LIST) {
		naive->right = new_variable(random, depth);
		naive->text = g_strdup_printf("%s(%s, %s)", naive->word, naive->left->text,
		                              naive->right->text);
	} else {
		naive->right = naive_new(random, g_rand_boolean(random) ? depth : 0);
		naive->word = PICK(random, "+", "+", "-", "-", "*", "*", "/", "<", "<=", ">",
		                   ">=", "==", "!=", "and", "or");
		naive->text = g_strdup_printf("(%s %s %s)", naive->left->text, naive->word,
		                              naive->right->text);
	}
}

static bool naive_has_history(const struct naive *naive)
{
	return g_regex_match_simple("last|every|change|age|hysteresis", naive->text, 0, 0);
}

struct naive *naive_new_with(GRand *random, int depth, bool has_history)
{
	struct naive *naive;

	while (naive_has_history(naive = naive_new(random, depth)) != has_history)
		naive_free(naive);
	return naive;
}

struct naive *naive_new(GRand *random, int depth)
{
	static const enum kind kinds[] = {NUMBER, NUMBER,   ITEM,   ITEM,       PATTERN, UNARY,
	                                  BINARY, BINARY,   BINARY, BINARY,     LIST,    WINDOW,
	                                  WINDOW, WEIGHTED, AGE,    HYSTERESIS, TIMED,   TIMED};
	struct naive *naive = g_new0(struct naive, 1);

	naive->kind = kinds[depth ? g_rand_int_range(random, 3, G_N_ELEMENTS(kinds))
	                          : g_rand_int_range(random, 0, 5)];
	naive->word = PICK(random, "sum", "avg", "min", "max", "count");
	if (naive->kind <= PATTERN)
		make_leaf(naive, random);
	else if (naive->kind >= WINDOW)
		make_window(naive, random, depth - 1);
	else if (naive->kind >= AGE)
		make_sensor_function(naive, random, depth - 1);
	else
		make_operation(naive, random, depth - 1);
	naive->items |=
		(naive->left ? naive->left->items : 0) | (naive->right ? naive->right->items : 0);
	for (int step = 0; step < NAIVE_STEPS; step++)
		mpq_init(naive->at[step].exact);
	return naive;
}

void naive_free(struct naive *naive)
{
	g_clear_pointer(&naive->left, naive_free);
	g_clear_pointer(&naive->right, naive_free);
	for (int step = 0; step < NAIVE_STEPS; step++)
		mpq_clear(naive->at[step].exact);
	g_free(naive->text);
	g_free(naive);
}

const char *naive_text(const struct naive *naive)
{
	return naive->text;
}

static void scale(mpq_t number, int exponent)
{
	mpq_t power;

	mpq_init(power);
	mpz_ui_pow_ui(mpq_numref(power), 10, abs(exponent));
	(exponent < 0 ? mpq_div : mpq_mul)(number, number, power);
	mpq_clear(power);
}

static void read_fraction(struct fraction *fraction, const char *text)
{
	g_auto(GStrv) halves = g_strsplit(text, "e", 2);

	fraction->is_nan = !*text || !g_ascii_strcasecmp(text, "nan");
	if (fraction->is_nan)
		return;
	g_auto(GStrv) parts = g_strsplit(halves[0], ".", 2);
	g_autofree char *digits = g_strjoinv("", parts);

	mpq_set_str(fraction->exact, digits, 10);
	scale(fraction->exact, (halves[1] ? (int)strtol(halves[1], NULL, 10) : 0) -
	                               (parts[1] ? (int)strlen(parts[1]) : 0));
}

/* Half to even: to 18 places for a quotient, within 18 to 50 digits; to 50 digits otherwise. */
static void round_fraction(mpq_t number, bool is_quotient)
{
	int sign = mpq_sgn(number);
	int magnitude = 0;
	mpz_t rest;

	if (sign == 0)
		return;
	mpq_abs(number, number);
	for (; mpq_cmp_ui(number, 1, 1) >= 0; magnitude++)
		scale(number, -1);
	for (; mpq_cmp_ui(number, 1, 10) < 0; magnitude--)
		scale(number, 1);
	int digits = is_quotient ? CLAMP(magnitude + 18, 18, 50) : 50;

	scale(number, digits);
	mpz_init(rest);
	mpz_fdiv_qr(mpq_numref(number), rest, mpq_numref(number), mpq_denref(number));
	mpz_mul_ui(rest, rest, 2);
	mpz_add_ui(rest, rest, mpz_odd_p(mpq_numref(number)));
	mpz_add_ui(mpq_numref(number), mpq_numref(number), mpz_cmp(rest, mpq_denref(number)) > 0);
	mpz_mul_si(mpq_numref(number), mpq_numref(number), sign);
	mpz_set_ui(mpq_denref(number), 1);
	scale(number, magnitude - digits);
	mpz_clear(rest);
}

static void divide(struct fraction *fraction, const mpq_t divisor)
{
	fraction->is_nan |= mpq_sgn(divisor) == 0;
	if (fraction->is_nan)
		return;
	mpq_div(fraction->exact, fraction->exact, divisor);
	round_fraction(fraction->exact, true);
}

static void copy(struct fraction *to, const struct fraction *from)
{
	mpq_set(to->exact, from->exact);
	to->is_nan = from->is_nan;
}

static void tally_add(struct tally *tally, const struct fraction *value,
                      const struct fraction *weight)
{
	mpq_ptr result = tally->result->exact;
	int order = mpq_cmp(value->exact, result);
	mpq_t part;

	mpq_init(part);
	mpq_set_ui(part, 1, 1);
	mpq_add(tally->weight, tally->weight, weight ? weight->exact : part);
	mpq_mul(part, value->exact, weight ? weight->exact : part);
	if (tally->function[0] != 'm')
		mpq_add(result, result, part);
	else if (tally->count == 0 || (g_str_equal(tally->function, "max") ? order > 0 : order < 0))
		mpq_set(result, part);
	tally->result->is_nan |= value->is_nan;
	tally->count++;
	mpq_clear(part);
}

static bool is_zero_when_empty(const char *function)
{
	return g_str_equal(function, "sum") || g_str_equal(function, "count");
}

static void tally_finish(struct tally *tally)
{
	if (tally->count == 0)
		tally->result->is_nan = !is_zero_when_empty(tally->function);
	else if (g_str_equal(tally->function, "count"))
		mpq_set(tally->result->exact, tally->weight);
	else if (g_str_has_suffix(tally->function, "avg"))
		divide(tally->result, tally->weight);
}

static const char *latest_value(const struct naive_event *history, int step, unsigned items)
{
	for (; step >= 0; step--)
		if (history[step].item >= 0 && items >> history[step].item & 1)
			return history[step].value;
	return NULL;
}

static void tally_pattern(struct tally *tally, unsigned items, const struct naive_event *history,
                          int step)
{
	struct fraction value;

	mpq_init(value.exact);
	for (unsigned item = 1; item <= items; item *= 2) {
		const char *text = latest_value(history, step, item);

		if (text) {
			read_fraction(&value, text);
			tally_add(tally, &value, NULL);
		}
	}
	mpq_clear(value.exact);
}

static bool has_nan_operand(const struct naive *naive, int step)
{
	return naive->left->at[step].is_nan || (naive->right && naive->right->at[step].is_nan);
}

static bool is_input(const struct naive *naive, const struct naive_event *event)
{
	return event->item >= 0 && naive->items >> event->item & 1;
}

static bool is_sampled(const struct naive *window, const struct naive_event *history, int step)
{
	const struct naive *trigger = window->right ? window->right : window->left;

	return is_input(trigger, &history[step]) && history[step].value[0] &&
	       !has_nan_operand(window, step);
}

static void tally_window(struct tally *tally, const struct naive *window,
                         const struct naive_event *history, int step)
{
	int64_t length = window->by_count ? window->length : window->length * SECOND;
	int64_t samples = 0;

	for (int past = 0; past <= step; past++)
		samples += is_sampled(window, history, past);
	int64_t now = window->by_count ? samples : history[step].time;

	for (int past = step; past >= 0; past--) {
		if (!is_sampled(window, history, past))
			continue;
		int64_t then = window->by_count ? --samples : history[past].time;

		if (window->tumbles ? then / length == now / length - 1
		                    : now - then < length + window->by_count)
			tally_add(tally, &window->left->at[past],
			          window->right ? &window->right->at[past] : NULL);
	}
	tally->result->is_nan = has_nan_operand(window, step);
}

static void aggregate(struct naive *naive, const struct naive_event *history, int step)
{
	struct tally tally = {.result = &naive->at[step], .function = naive->word};

	mpq_init(tally.weight);
	mpq_set_ui(tally.result->exact, 0, 1);
	tally.result->is_nan = false;
	if (naive->kind == PATTERN) {
		tally_pattern(&tally, naive->items, history, step);
	} else if (naive->kind == LIST) {
		tally_add(&tally, &naive->left->at[step], NULL);
		tally_add(&tally, &naive->right->at[step], NULL);
	} else {
		tally_window(&tally, naive, history, step);
	}
	if (naive->kind == WEIGHTED && mpq_sgn(tally.weight) == 0 && !tally.result->is_nan)
		tally.count = 0;
	tally_finish(&tally);
	if (naive->kind == PATTERN && tally.count == 0)
		tally.result->is_nan = !g_str_equal(naive->word, "count");
	if (naive->kind >= WINDOW && tally.count == 0 && !is_zero_when_empty(naive->word))
		copy(tally.result, &naive->left->at[step]);
	mpq_clear(tally.weight);
}

static bool is_true(const char *word, const mpq_t left, const mpq_t right)
{
	int order = mpq_cmp(left, right);

	if (g_str_equal(word, "and"))
		return mpq_sgn(left) && mpq_sgn(right);
	if (g_str_equal(word, "or"))
		return mpq_sgn(left) || mpq_sgn(right);
	if (g_str_equal(word, "!="))
		return order != 0;
	return strchr(word, order < 0 ? '<' : order > 0 ? '>' : '=');
}

static void operate(struct naive *naive, int step)
{
	struct fraction *result = &naive->at[step];
	mpq_ptr left = result->exact;
	mpq_srcptr right = naive->right ? naive->right->at[step].exact : NULL;
	char symbol = naive->word[0];

	copy(result, &naive->left->at[step]);
	result->is_nan = has_nan_operand(naive, step);
	if (!right && symbol == 'n')
		mpq_set_ui(left, mpq_sgn(left) == 0, 1);
	else if (!right)
		(symbol == '-' ? mpq_neg : mpq_abs)(left, left);
	else if (symbol == '/')
		divide(result, right);
	else if (strchr("+-*", symbol))
		(symbol == '+' ? mpq_add : symbol == '-' ? mpq_sub : mpq_mul)(left, left, right);
	else
		mpq_set_ui(left, is_true(naive->word, left, right), 1);
}

static void subtract_last_two(struct naive *naive, const struct naive_event *history, int step)
{
	struct fraction *result = &naive->at[step];
	const struct fraction *samples[2] = {0};
	int found = 0;

	for (int past = step; past >= 0 && found < 2; past--)
		if (is_sampled(naive, history, past) || (past == 0 && !has_nan_operand(naive, 0)))
			samples[found++] = &naive->left->at[past];
	if (found == 2)
		mpq_sub(result->exact, samples[0]->exact, samples[1]->exact);
	result->is_nan = has_nan_operand(naive, step);
}

static void find_age(struct naive *naive, const struct naive_event *history, int step)
{
	int past = step;

	while (past >= 0 && !(is_input(naive, &history[past]) && history[past].value[0]))
		past--;
	naive->at[step].is_nan = past < 0;
	if (past >= 0)
		mpq_set_si(naive->at[step].exact,
		           (history[step].time - history[past].time) / SECOND, 1);
}

static void find_last_crossing(struct naive *naive, int step)
{
	bool is_on = false;

	for (const struct fraction *value = naive->left->at; value <= naive->left->at + step;
	     value++)
		if (!value->is_nan)
			is_on = mpq_cmp_si(value->exact, naive->high, 1) > 0 ||
			        (is_on && mpq_cmp_si(value->exact, naive->low, 1) >= 0);
	mpq_set_ui(naive->at[step].exact, is_on, 1);
	naive->at[step].is_nan = has_nan_operand(naive, step);
}

/* The moment that the result is for. The window began at 0. */
static nanos end_of_window(const struct naive *window, const struct naive_event *history, int step)
{
	nanos now = history[step].time;
	nanos end = now - now % SECOND;

	if (window->tumbles)
		return now - now % (window->length * SECOND);
	for (int past = 0; past <= step; past++)
		if (is_input(window, &history[past]))
			end = MAX(end, history[past].time);
	return g_str_equal(window->word, "avg") ? end : now;
}

static void weigh_by_time(struct naive *window, const struct naive_event *history, int step)
{
	struct tally tally = {.result = &window->at[step], .function = window->word};
	bool averages = g_str_equal(window->word, "avg");
	nanos end = end_of_window(window, history, step);
	nanos start = end - window->length * SECOND;
	struct fraction duration;

	mpq_inits(tally.weight, duration.exact, NULL);
	mpq_set_ui(tally.result->exact, 0, 1);
	tally.result->is_nan = false;
	for (int past = 0; past <= step && history[past].time + window->tumbles <= end; past++) {
		nanos until = past < step ? MIN(history[past + 1].time, end) : end;

		mpq_set_si(duration.exact, until - MAX(history[past].time, start), 1);
		if (until > start && !window->left->at[past].is_nan)
			tally_add(&tally, &window->left->at[past], averages ? &duration : NULL);
	}
	if (mpq_sgn(tally.weight) == 0 || has_nan_operand(window, step))
		copy(tally.result, &window->left->at[step]);
	else
		tally_finish(&tally);
	mpq_clears(tally.weight, duration.exact, NULL);
}

static void evaluate(struct naive *naive, const struct naive_event *history, int step)
{
	const char *latest = latest_value(history, step, naive->items);

	if (naive->left)
		evaluate(naive->left, history, step);
	if (naive->right)
		evaluate(naive->right, history, step);
	if (naive->kind == NUMBER)
		read_fraction(&naive->at[step], naive->word);
	else if (naive->kind == ITEM)
		read_fraction(&naive->at[step], latest ? latest : "nan");
	else if (naive->kind == AGE)
		find_age(naive, history, step);
	else if (naive->kind == HYSTERESIS)
		find_last_crossing(naive, step);
	else if (naive->kind == TIMED)
		weigh_by_time(naive, history, step);
	else if (g_str_equal(naive->word, "change"))
		subtract_last_two(naive, history, step);
	else if (naive->kind == UNARY || naive->kind == BINARY)
		operate(naive, step);
	else
		aggregate(naive, history, step);
	if (mpz_sizeinbase(mpq_numref(naive->at[step].exact), 10) +
	            mpz_sizeinbase(mpq_denref(naive->at[step].exact), 2) >
	    50)
		round_fraction(naive->at[step].exact, false);
}

double naive_value(struct naive *naive, const struct naive_event *history, int step)
{
	evaluate(naive, history, step);
	return naive->at[step].is_nan ? NAN : mpq_get_d(naive->at[step].exact);
}

bool naive_agrees(struct naive *naive, const struct naive_event *history, int step,
                  const char *text)
{
	const struct fraction *expected = &naive->at[step];
	struct fraction actual;

	evaluate(naive, history, step);
	mpq_init(actual.exact);
	read_fraction(&actual, text);
	bool agrees = actual.is_nan == expected->is_nan &&
	              (actual.is_nan || mpq_equal(actual.exact, expected->exact));

	mpq_clear(actual.exact);
	return agrees;
}

bool naive_is_near(const char *copy, const char *value, const char *tolerance)
{
	g_autofree char *size = g_strndup(tolerance, strcspn(tolerance, "%"));
	struct fraction held, distance, radius;

	mpq_inits(held.exact, distance.exact, radius.exact, NULL);
	read_fraction(&held, copy);
	read_fraction(&distance, value);
	read_fraction(&radius, size);
	mpq_sub(distance.exact, distance.exact, held.exact);
	mpq_abs(distance.exact, distance.exact);
	if (strchr(tolerance, '%')) {
		mpq_mul(radius.exact, radius.exact, held.exact);
		mpq_abs(radius.exact, radius.exact);
		scale(radius.exact, -2);
	}
	bool is_near =
		held.is_nan == distance.is_nan && (held.is_nan || mpq_sgn(distance.exact) == 0 ||
	                                           mpq_cmp(distance.exact, radius.exact) < 0);

	mpq_clears(held.exact, distance.exact, radius.exact, NULL);
	return is_near;
}
