#include "query/expression.h"

#define FUSION_EXAMPLE "(sensor(A, 0.9), sensor(B, 0.7), keep 1, target 0.8, confidence 0.95)"

const struct notation notations[OPERATIONS] = {
	[OPERATION_NUMBER] = {.symbol = "", .binding = BINDING_LEAF},
	[OPERATION_ITEM] = {.symbol = "", .binding = BINDING_LEAF},
	[OPERATION_OR] = {.symbol = "or", .binding = BINDING_OR},
	[OPERATION_AND] = {.symbol = "and", .binding = BINDING_AND},
	[OPERATION_NOT] = {.symbol = "not", .binding = BINDING_NOT},
	[OPERATION_LESS] = {.symbol = "<", .binding = BINDING_COMPARISON},
	[OPERATION_AT_MOST] = {.symbol = "<=", .binding = BINDING_COMPARISON},
	[OPERATION_GREATER] = {.symbol = ">", .binding = BINDING_COMPARISON},
	[OPERATION_AT_LEAST] = {.symbol = ">=", .binding = BINDING_COMPARISON},
	[OPERATION_EQUAL] = {.symbol = "==", .binding = BINDING_COMPARISON},
	[OPERATION_UNEQUAL] = {.symbol = "!=", .binding = BINDING_COMPARISON},
	[OPERATION_ADD] = {.symbol = "+", .binding = BINDING_SUM},
	[OPERATION_MULTIPLY] = {.symbol = "*", .binding = BINDING_PRODUCT},
	[OPERATION_DIVIDE] = {.symbol = "/", .binding = BINDING_PRODUCT},
	[OPERATION_NEGATE] = {.symbol = "-", .binding = BINDING_SIGN},
	[OPERATION_TUPLE] = {.symbol = "", .binding = BINDING_CALL},
	[OPERATION_STREAM] = {.symbol = "", .binding = BINDING_CALL},
	[OPERATION_DEFINITION] = {.symbol = "", .binding = BINDING_CALL},
	[OPERATION_ABS] = {"abs", BINDING_CALL, 1, 1, "(A-B)"},
	[OPERATION_CHANGE] = {"change", BINDING_CALL, 1, 1, "(A.volume)"},
	[OPERATION_SUM] = {"sum", BINDING_CALL, 1, G_MAXUINT, "(A, 10m)"},
	[OPERATION_AVG] = {"avg", BINDING_CALL, 1, G_MAXUINT, "(A, 10m)"},
	[OPERATION_MIN] = {"min", BINDING_CALL, 1, G_MAXUINT, "(A, 10m)"},
	[OPERATION_MAX] = {"max", BINDING_CALL, 1, G_MAXUINT, "(A, 10m)"},
	[OPERATION_COUNT] = {"count", BINDING_CALL, 1, G_MAXUINT, "(A, 10m)"},
	[OPERATION_WAVG] = {"wavg", BINDING_CALL, 2, 2, "(A, A.volume, 10m)"},
	[OPERATION_TWAVG] = {"twavg", BINDING_CALL, 1, 1, "(A, 1h)"},
	[OPERATION_TWMIN] = {"twmin", BINDING_CALL, 1, 1, "(A, 1h)"},
	[OPERATION_TWMAX] = {"twmax", BINDING_CALL, 1, 1, "(A, 1h)"},
	[OPERATION_ESTIMATE] = {"estimate", BINDING_CALL, 1, 1, "(A, 0.5)"},
	[OPERATION_HYSTERESIS] = {"hysteresis", BINDING_CALL, 3, 3, "(A, 95, 100)"},
	[OPERATION_AGE] = {"age", BINDING_CALL, 1, 1, "(A)"},
	[OPERATION_SENSOR] = {"sensor", BINDING_CALL, 2, 3, "(A, A.quality)"},
	[OPERATION_FUSE] = {"fuse", BINDING_CALL, 1, G_MAXUINT, FUSION_EXAMPLE},
	[OPERATION_FUSE_MIN] = {"fuse_min", BINDING_CALL, 1, G_MAXUINT, FUSION_EXAMPLE},
	[OPERATION_QUALITY] = {"quality", BINDING_CALL, 1, 1, "(fuse(...))"},
	[OPERATION_CONFIDENCE] = {"confidence", BINDING_CALL, 1, 1, "(fuse(..., target 0.8))"},
};

static void free_operand(void *operand)
{
	expression_free(operand);
}

struct expression *expression_new(enum operation operation, const char *place)
{
	struct expression *expression = g_new0(struct expression, 1);

	expression->operation = operation;
	expression->operands = g_ptr_array_new_with_free_func(free_operand);
	expression->place = place;
	return expression;
}

struct expression *expression_copy_root(const struct expression *expression)
{
	struct expression *copy = expression_new(expression->operation, expression->place);

	copy->text = g_strdup(expression->text);
	copy->window = expression->window;
	copy->goal = (struct goal){expression->goal.keep, g_strdup(expression->goal.target),
	                           g_strdup(expression->goal.confidence)};
	copy->tolerance = g_strdup(expression->tolerance);
	return copy;
}

void expression_append(struct expression *expression, struct expression *operand)
{
	g_ptr_array_add(expression->operands, operand);
	expression->height = MAX(expression->height, operand->height + 1);
}

struct expression *expression_wrap(struct expression *operand, enum operation operation)
{
	struct expression *root = expression_new(operation, operand->place);

	expression_append(root, operand);
	return root;
}

void expression_free(struct expression *expression)
{
	g_ptr_array_unref(expression->operands);
	g_free(expression->text);
	g_free(expression->goal.target);
	g_free(expression->goal.confidence);
	g_free(expression->tolerance);
	g_free(expression);
}
