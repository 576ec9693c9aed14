#include "cli/definition.h"

#include "common/text.h"

bool definition_split(const char *text, struct span *name, struct span *expression, GError **error)
{
	const char *equals = strchrnul(text, '=');

	*name = text_trim(span_between(text, equals));
	*expression = span_of(equals);
	return (*equals && name->length > 0) ||
	       error_set(error, "write NAME=EXPRESSION, like SPREAD=ASK-BID");
}
