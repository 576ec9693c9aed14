#include "core/protocol/delegated.h"

member_id name_take_delegate(struct span *name)
{
	const size_t infix = strlen(DELEGATED_INFIX);
	size_t end = name->length;
	member_id delegate = 0;

	if (!name_is_expression(*name))
		return MEMBER_NONE;
	for (member_id place = 1; g_ascii_isdigit(name->bytes[end - 1]); place *= 10)
		delegate += place * (member_id)g_ascii_digit_value(name->bytes[--end]);
	if (delegate == MEMBER_NONE || end <= infix ||
	    memcmp(name->bytes + end - infix, DELEGATED_INFIX, infix) != 0)
		return MEMBER_NONE;
	name->length = end - infix;
	return delegate;
}
