#include "query/parser.h"

#include "query/decimal.h"

#define TUPLE_STANDS_ALONE \
	"a tuple must be the whole expression; calculate in its parts, as in [2*A,2*B]"

struct token parser_peek(const struct parser *parser)
{
	return token_scan(parser->token.text.bytes + parser->token.text.length,
	                  parser->text.bytes + parser->text.length);
}

struct token parser_take(struct parser *parser)
{
	parser->previous = parser->token;
	parser->token = parser_peek(parser);
	return parser->previous;
}

bool parser_accept(struct parser *parser, const char *text)
{
	if (!token_is(parser->token, text))
		return false;
	parser_take(parser);
	return true;
}

bool parser_fail(struct parser *parser, const char *place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	error_set(parser->error, "%s", message);
	error_point_at(parser->error, parser->text, place);
	return false;
}

bool parser_expected(struct parser *parser, const char *what)
{
	struct token found = parser->token;
	const char *advice = advice_for(parser->previous, found);

	if (found.kind == TOKEN_END)
		return parser_fail(parser, found.text.bytes, "expected %s at the end", what);
	return parser_fail(parser, found.text.bytes, "expected %s, not %s%s%s", what,
	                   quote_span(found.text).text, advice ? "; " : "", advice ? advice : "");
}

char *parse_number(struct parser *parser)
{
	struct span text = parser->token.text;
	struct value value;
	struct decimal number = {0};

	if (parser->token.kind != TOKEN_NUMERAL ||
	    !value_parse(&value, text.bytes, text.length, NULL)) {
		parser_expected(parser, "a number");
		return NULL;
	}
	decimal_read(&number, &value);
	decimal_write(&number, &value);
	decimal_clear(&number);
	if (!value_is_number(&value)) {
		parser_fail(parser, text.bytes, "a number must be below 1e%d",
		            DECIMAL_MAX_MAGNITUDE);
		return NULL;
	}
	parser_take(parser);
	return g_strdup(value.text);
}

static char *parse_name(struct parser *parser)
{
	const char *place = parser->token.text.bytes;
	g_autofree char *name = token_name(parser_take(parser));

	if (name_is_expression(span_of(name)))
		error_set(parser->error, "a name cannot start with \"=\"; use brackets instead");
	else if (name_check(span_of(name), parser->error))
		return g_steal_pointer(&name);
	error_point_at(parser->error, parser->text, place);
	return NULL;
}

static struct expression *parse_leaf(struct parser *parser, enum operation operation)
{
	g_autoptr(expression_tree) leaf = expression_new(operation, parser->token.text.bytes);

	leaf->text = operation == OPERATION_NUMBER ? parse_number(parser) : parse_name(parser);
	return leaf->text ? g_steal_pointer(&leaf) : NULL;
}

static struct expression *parse_bracketed(struct parser *parser)
{
	g_autoptr(expression_tree) inner = parse_expression(parser, BINDING_OR);

	if (inner &&
	    (parser_accept(parser, ")") || parser_expected(parser, "an operator or \")\"")))
		return g_steal_pointer(&inner);
	return NULL;
}

/* Takes the operator, then its operand. */
static struct expression *parse_prefixed(struct parser *parser, enum operation operation,
                                         enum binding loosest)
{
	const char *place = parser_take(parser).text.bytes;
	struct expression *operand = parse_expression(parser, loosest);

	if (!operand)
		return NULL;
	struct expression *prefixed = expression_new(operation, place);

	expression_append(prefixed, operand);
	return prefixed;
}

/* NOT-A and NOT*2 probably mean an item called NOT, so they get an error that asks for quotes. */
static bool starts_negation(const struct parser *parser)
{
	if (!token_is(parser->token, "not"))
		return false;
	struct token next = parser_peek(parser);

	if (token_is(next, "-"))
		return parser->token.text.bytes[0] == 'n';
	return token_is(next, "(") || (next.kind != TOKEN_SYMBOL && next.kind != TOKEN_END);
}

static struct expression *parse_operand(struct parser *parser, enum binding loosest)
{
	struct token token = parser->token;
	bool is_word = token.kind == TOKEN_WORD && !token_is_keyword(token);

	if (loosest <= BINDING_NOT && starts_negation(parser))
		return parse_prefixed(parser, OPERATION_NOT, BINDING_NOT);
	if (token_is(token, "-"))
		return parse_prefixed(parser, OPERATION_NEGATE, BINDING_SIGN);
	/* As in a spreadsheet, a sum may start with a plus. A++B is still an error. */
	if (loosest <= BINDING_SUM && parser_accept(parser, "+"))
		return parse_operand(parser, BINDING_SIGN);
	if (parser_accept(parser, "("))
		return parse_bracketed(parser);
	if (is_word && token_is(parser_peek(parser), "("))
		return parse_call(parser);
	if (is_word || token.kind == TOKEN_QUOTED)
		return parse_leaf(parser, OPERATION_ITEM);
	if (token.kind == TOKEN_NUMERAL)
		return parse_leaf(parser, OPERATION_NUMBER);
	if (token_is(token, "["))
		parser_fail(parser, token.text.bytes, TUPLE_STANDS_ALONE);
	else
		parser_expected(parser, "a number, a name or \"(\"");
	return NULL;
}

/* The operator that a token stands for between two operands, or OPERATIONS. */
static enum operation find_infix(struct token token)
{
	if (token_is(token, "-"))
		return OPERATION_ADD;
	if (token_is(token, "="))
		return OPERATION_EQUAL;
	if (token_is(token, "<>"))
		return OPERATION_UNEQUAL;
	for (enum operation operation = OPERATION_OR; operation <= OPERATION_DIVIDE; operation++)
		if (operation != OPERATION_NOT && token_is(token, notations[operation].symbol))
			return operation;
	return OPERATIONS;
}

/* Takes the operator and its right operand, and makes *left the whole. */
static bool parse_infix(struct parser *parser, enum operation operation, struct expression **left)
{
	enum binding binding = notations[operation].binding;
	struct expression *right;

	if (token_is(parser->token, "-")) {
		right = parse_prefixed(parser, OPERATION_NEGATE, binding + 1);
	} else {
		parser_take(parser);
		right = parse_expression(parser, binding + 1);
	}
	if (!right)
		return false;
	if ((*left)->operation != operation || !operation_chains(operation)) {
		struct expression *whole = expression_new(operation, (*left)->place);

		expression_append(whole, *left);
		*left = whole;
	}
	expression_append(*left, right);
	enum operation next = find_infix(parser->token);

	if (binding == BINDING_COMPARISON && next != OPERATIONS &&
	    notations[next].binding == binding)
		return parser_fail(parser, parser->token.text.bytes,
		                   "comparisons do not chain; write A<B and B<C");
	return true;
}

static bool check_nesting(struct parser *parser, unsigned nesting, unsigned limit)
{
	return nesting <= limit ||
	       parser_fail(parser, parser->token.text.bytes,
	                   "it nests more deeply than the limit of %d", EXPRESSION_MAX_NESTING);
}

struct expression *parse_expression(struct parser *parser, enum binding loosest)
{
	/* Each level of the tree may be entered once by its operator and once by a bracket. */
	if (!check_nesting(parser, parser->depth++, 2 * EXPRESSION_MAX_NESTING))
		return NULL;
	g_autoptr(expression_tree) left = parse_operand(parser, loosest);

	while (left && check_nesting(parser, left->height, EXPRESSION_MAX_NESTING)) {
		enum operation operation = find_infix(parser->token);

		if (operation == OPERATIONS || notations[operation].binding < loosest) {
			parser->depth--;
			return g_steal_pointer(&left);
		}
		if (!parse_infix(parser, operation, &left))
			break;
	}
	return NULL;
}

static struct expression *parse_tuple(struct parser *parser)
{
	g_autoptr(expression_tree) tuple =
		expression_new(OPERATION_TUPLE, parser_take(parser).text.bytes);

	do {
		if (tuple->operands->len == TUPLE_MAX_PARTS) {
			parser_fail(parser, parser->token.text.bytes,
			            "a tuple has at most %d parts", TUPLE_MAX_PARTS);
			return NULL;
		}
		struct expression *part = parse_expression(parser, BINDING_OR);

		if (!part)
			return NULL;
		expression_append(tuple, part);
	} while (parser_accept(parser, ","));
	if (!parser_accept(parser, "]"))
		parser_expected(parser, "an operator, \",\" or \"]\"");
	else if (parser->token.kind != TOKEN_END)
		parser_fail(parser, parser->token.text.bytes, TUPLE_STANDS_ALONE);
	else
		return g_steal_pointer(&tuple);
	return NULL;
}

struct expression *expression_parse(struct span text, GError **error)
{
	struct parser parser = {
		.text = text, .token = {TOKEN_SYMBOL, {text.bytes, 1}}, .error = error};

	if (!name_check(text, error))
		return NULL;
	if (!name_is_expression(text)) {
		parser_fail(&parser, text.bytes, "an expression starts with \"=\"");
		return NULL;
	}
	parser_take(&parser);
	if (token_is(parser.token, "["))
		return parse_tuple(&parser);
	g_autoptr(expression_tree) tree = parse_expression(&parser, BINDING_OR);

	if (tree && (parser.token.kind == TOKEN_END || parser_expected(&parser, "an operator")))
		return g_steal_pointer(&tree);
	return NULL;
}
