#include "client/failure.h"

#include <stdio.h>

/* The text quotes users and nodes, and may reach a terminal, which obeys C0 and C1 controls. */
static void mask_controls(char *text)
{
	for (unsigned char *at = (unsigned char *)text; *at; at++) {
		if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
			at[0] = at[1] = '?';
		else if (*at < ' ' || *at == 0x7f)
			*at = '?';
	}
}

void failure_vset(struct failure *failure, enum nearcast_result result, const char *format,
                  va_list arguments)
{
	struct failure next = {.result = result};

	vsnprintf(next.text, sizeof(next.text), format, arguments);
	mask_controls(next.text);
	*failure = next;
}

bool failure_set(struct failure *failure, enum nearcast_result result, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	failure_vset(failure, result, format, arguments);
	va_end(arguments);
	return false;
}

bool failure_no_memory(struct failure *failure)
{
	return failure_set(failure, NEARCAST_NO_MEMORY, "out of memory");
}
