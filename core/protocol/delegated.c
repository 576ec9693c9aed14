#include "core/protocol/delegated.h"

node_id name_take_delegate(struct span *name)
{
	const size_t infix = strlen(DELEGATED_INFIX);
	size_t end = name->length;
	node_id delegate = 0;

	if (!name_is_expression(*name))
		return 0;
	for (node_id place = 1; g_ascii_isdigit(name->bytes[end - 1]); place *= 10)
		delegate += place * (node_id)g_ascii_digit_value(name->bytes[--end]);
	if (delegate == 0 || end <= infix ||
	    memcmp(name->bytes + end - infix, DELEGATED_INFIX, infix) != 0)
		return 0;
	name->length = end - infix;
	return delegate;
}
