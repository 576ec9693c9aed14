#include "net/io/pace.h"

#include "core/value/duration.h"
#include "net/io/limits.h"

bool pace_parse(struct span text, nanos *pace, GError **error)
{
	if (span_equals(text, span_of("0")) ||
	    (text.length == strlen("off") &&
	     !g_ascii_strncasecmp(text.bytes, "off", text.length))) {
		*pace = 0;
		return true;
	}
	if (!duration_parse(text.bytes, text.length, pace, NULL) ||
	    (*pace > 0 && *pace < MILLISECOND) || *pace > MAX_PACE_SECONDS * SECOND)
		return error_set(error,
		                 "%s is not a pace; write a duration from 1ms to %ds, like 250ms, "
		                 "or off",
		                 quote_span(text).text, MAX_PACE_SECONDS);
	return true;
}
