/* Parses calls of functions: their operands, then a pattern, a window or other settings. */
#include "query/parser.h"

#include "core/value/duration.h"
#include "core/value/pattern.h"

static bool parse_pattern(struct parser *parser, struct expression *call)
{
	struct span quoted = parser_take(parser).text;

	/* Each new pattern may have to be tried on every item of the source. */
	if (++parser->patterns > EXPRESSION_MAX_PATTERNS)
		return parser_fail(parser, quoted.bytes,
		                   "it has more than the limit of %d patterns",
		                   EXPRESSION_MAX_PATTERNS);
	call->text = g_strndup(quoted.bytes + 1, quoted.length - 2);
	struct pattern *pattern = pattern_new(span_of(call->text), parser->error);

	if (!pattern) {
		error_point_at(parser->error, parser->text, quoted.bytes);
		return false;
	}
	pattern_free(pattern);
	return true;
}

static bool parse_count(struct parser *parser, int64_t *count, int most)
{
	const char *place = parser->token.text.bytes;
	g_autofree char *number = parse_number(parser);

	return number && (g_ascii_string_to_signed(number, 10, 1, most, count, NULL) ||
	                  parser_fail(parser, place, "expected a whole number from 1 to %d", most));
}

static bool has_unit(struct token token)
{
	return token.kind == TOKEN_NUMERAL &&
	       g_ascii_isalpha(token.text.bytes[token.text.length - 1]);
}

/* A word is a setting only before a number, so it can still be the name of an item. */
static bool accept_setting(struct parser *parser, const char *word)
{
	return token_is(parser->token, word) && parser_peek(parser).kind == TOKEN_NUMERAL &&
	       parser_accept(parser, word);
}

static bool parse_window(struct parser *parser, struct window_size *window)
{
	struct span text = parser->token.text;

	window->by_count = !has_unit(parser->token);
	if (window->by_count)
		return parse_count(parser, &window->length, WINDOW_MAX_SAMPLES);
	if (!duration_parse(text.bytes, text.length, &window->length, parser->error)) {
		error_point_at(parser->error, parser->text, text.bytes);
		return false;
	}
	parser_take(parser);
	return window->length > 0 || parser_fail(parser, text.bytes, "a window cannot be empty");
}

static bool parse_goal(struct parser *parser, struct goal *goal)
{
	const char *place = parser->token.text.bytes;

	if (!goal->keep && accept_setting(parser, "keep"))
		return parse_count(parser, &goal->keep, FUSION_MAX_SENSORS);
	if (!goal->target && accept_setting(parser, "target")) {
		goal->target = parse_number(parser);
		return goal->target;
	}
	if (!goal->confidence && accept_setting(parser, "confidence")) {
		goal->confidence = parse_number(parser);
		return goal->confidence &&
		       (g_ascii_strtod(goal->confidence, NULL) <= 1 ||
		        parser_fail(parser, place, "a confidence lies between 0 and 1"));
	}
	return parser_fail(parser, place,
	                   "expected sensor(ITEM, QUALITY), or one each of keep N, target "
	                   "QUALITY and confidence SHARE");
}

static bool parse_tolerance(struct parser *parser, struct expression *call)
{
	const char *place = parser->token.text.bytes;
	bool is_number = parser->token.kind == TOKEN_NUMERAL && !has_unit(parser->token);
	g_autofree char *number = is_number ? parse_number(parser) : NULL;

	if (is_number && !number)
		return false;
	if (!number || g_str_equal(number, "0"))
		return parser_fail(
			parser, place,
			"an estimate's tolerance is a number above 0, like 0.5 or 0.1%%");
	call->tolerance = g_strconcat(number, parser_accept(parser, "%") ? "%" : "", NULL);
	return true;
}

static struct expression *parse_function(struct parser *parser, enum operation operation);

static bool parse_argument(struct parser *parser, struct expression *call)
{
	bool fuses = operation_fuses(call->operation);
	bool aggregates =
		operation_aggregates(call->operation) || operation_needs_window(call->operation);
	struct token token = parser->token;
	struct token next = parser_peek(parser);

	if (fuses && !(token_is(token, "sensor") && token_is(next, "(")))
		return parse_goal(parser, &call->goal);
	if (call->operation == OPERATION_ESTIMATE && call->operands->len > 0)
		return parse_tolerance(parser, call);
	if (aggregates && call->operands->len > 0) {
		call->window.tumbles = accept_setting(parser, "every");
		if (call->window.tumbles || accept_setting(parser, "last") || has_unit(token))
			return parse_window(parser, &call->window);
	}
	if (aggregates && token_has_unescaped(token, "*"))
		return parser_fail(parser, token.text.bytes,
		                   "a pattern is the only argument of its function, as in "
		                   "avg(avg(\"room/*\"), 10m); write \\* for a star in a name");
	struct expression *operand = fuses ? parse_function(parser, OPERATION_SENSOR)
	                                   : parse_expression(parser, BINDING_OR);

	if (operand)
		expression_append(call, operand);
	return operand;
}

/* Nothing may follow a window or a tolerance. */
static bool is_complete(const struct expression *call)
{
	return call->window.length || call->tolerance;
}

static bool parse_arguments(struct parser *parser, struct expression *call)
{
	if (operation_aggregates(call->operation) &&
	    token_has_unescaped(parser->token, WILDCARDS) && token_is(parser_peek(parser), ")"))
		return parse_pattern(parser, call) && parser_accept(parser, ")");
	do {
		if (!parse_argument(parser, call))
			return false;
	} while (!is_complete(call) && parser_accept(parser, ","));
	if (!parser_accept(parser, ")"))
		return parser_expected(parser, is_complete(call) ? "\")\"" : "\",\" or \")\"");
	return check_call(parser, call);
}

static struct expression *parse_function(struct parser *parser, enum operation operation)
{
	g_autoptr(expression_tree) call = expression_new(operation, parser_take(parser).text.bytes);

	parser_take(parser);
	return parse_arguments(parser, call) ? g_steal_pointer(&call) : NULL;
}

struct expression *parse_call(struct parser *parser)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (enum operation operation = OPERATION_ABS; operation < OPERATIONS; operation++) {
		if (operation == OPERATION_SENSOR)
			continue;
		if (token_is(parser->token, notations[operation].symbol))
			return parse_function(parser, operation);
		g_string_append_printf(known, "%s%s", known->len ? ", " : "",
		                       notations[operation].symbol);
	}
	parser_fail(parser, parser->token.text.bytes, "%s is not one of the functions: %s",
	            quote_span(parser->token.text).text, known->str);
	return NULL;
}
