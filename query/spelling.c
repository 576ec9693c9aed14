/* Writes a tree back as text, with no space, bracket, quote or digit that it can do without. */
#include "query/expression.h"
#include "query/query.h"
#include "query/scanner.h"

#include <inttypes.h>

static void spell(const struct expression *expression, enum binding loosest, GString *out);

static void spell_name(const char *name, GString *out)
{
	struct token token = token_scan(name, name + strlen(name));

	if (token.kind == TOKEN_WORD && token_is(token, name) && !token_is_keyword(token)) {
		g_string_append(out, name);
		return;
	}
	g_string_append_c(out, '"');
	for (; *name; name++) {
		if (strchr(ESCAPED, *name))
			g_string_append_c(out, '\\');
		g_string_append_c(out, *name);
	}
	g_string_append_c(out, '"');
}

static void spell_window(struct window_size window, GString *out)
{
	static const struct {
		const char *name;
		int in_next;
	} units[] = {{"ns", 1000}, {"us", 1000}, {"ms", 1000}, {"s", 60},
	             {"m", 60},    {"h", 24},    {"d", 0}};
	size_t unit = 0;

	while (!window.by_count && units[unit].in_next && window.length % units[unit].in_next == 0)
		window.length /= units[unit++].in_next;
	const char *sliding = window.by_count ? "last " : "";

	g_string_append_printf(out, ",%s%" PRId64 "%s", window.tumbles ? "every " : sliding,
	                       window.length, window.by_count ? "" : units[unit].name);
}

void expression_spell_settings(const struct expression *expression, GString *out)
{
	if (expression->window.length)
		spell_window(expression->window, out);
	if (expression->tolerance)
		g_string_append_printf(out, ",%s", expression->tolerance);
	if (expression->goal.keep)
		g_string_append_printf(out, ",keep %" PRId64, expression->goal.keep);
	if (expression->goal.target)
		g_string_append_printf(out, ",target %s", expression->goal.target);
	if (expression->goal.confidence)
		g_string_append_printf(out, ",confidence %s", expression->goal.confidence);
}

static void spell_call(const struct expression *call, GString *out)
{
	bool is_tuple = call->operation == OPERATION_TUPLE;

	g_string_append_printf(out, "%s%c", notations[call->operation].symbol,
	                       is_tuple ? '[' : '(');
	if (call->text)
		g_string_append_printf(out, "\"%s\"", call->text);
	for (unsigned i = 0; i < call->operands->len; i++) {
		g_string_append(out, i ? "," : "");
		spell(expression_operand(call, i), BINDING_OR, out);
	}
	expression_spell_settings(call, out);
	g_string_append_c(out, is_tuple ? ']' : ')');
}

static void spell_infix(const struct expression *expression, GString *out)
{
	const struct notation *notation = &notations[expression->operation];
	const char *space = g_ascii_isalpha(notation->symbol[0]) ? " " : "";

	spell(expression_operand(expression, 0),
	      notation->binding + (notation->binding == BINDING_COMPARISON), out);
	for (unsigned i = 1; i < expression->operands->len; i++) {
		const struct expression *operand = expression_operand(expression, i);
		bool subtracts = expression->operation == OPERATION_ADD &&
		                 operand->operation == OPERATION_NEGATE;

		g_string_append(out, space);
		g_string_append(out, subtracts ? "-" : notation->symbol);
		g_string_append(out, space);
		spell(subtracts ? expression_operand(operand, 0) : operand, notation->binding + 1,
		      out);
	}
}

static void spell(const struct expression *expression, enum binding loosest, GString *out)
{
	enum binding binding = notations[expression->operation].binding;

	g_string_append(out, binding < loosest ? "(" : "");
	if (expression->operation == OPERATION_NUMBER) {
		g_string_append(out, expression->text);
	} else if (expression->operation == OPERATION_ITEM) {
		spell_name(expression->text, out);
	} else if (binding == BINDING_CALL) {
		spell_call(expression, out);
	} else if (binding == BINDING_NOT || binding == BINDING_SIGN) {
		g_string_append(out, binding == BINDING_NOT ? "not " : "-");
		spell(expression_operand(expression, 0), binding, out);
	} else {
		spell_infix(expression, out);
	}
	g_string_append(out, binding < loosest ? ")" : "");
}

char *expression_spell(const struct expression *expression)
{
	GString *out = g_string_new("=");

	spell(expression, BINDING_OR, out);
	return g_string_free(out, false);
}

char *expression_canonical(struct span expression, GError **error)
{
	g_autoptr(expression_tree) tree = expression_parse(expression, error);

	if (!tree)
		return NULL;
	g_autofree char *text = expression_spell(tree);

	if (strlen(text) <= EXPRESSION_MAX_LENGTH)
		return g_steal_pointer(&text);
	error_set(error, "%s has %zu bytes when written out, and the limit is %d",
	          quote_span(expression).text, strlen(text), EXPRESSION_MAX_LENGTH);
	return NULL;
}
