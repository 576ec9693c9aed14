#include "common/address.h"

bool address_parse(struct address *address, const char *text, GError **error)
{
	enum address_verdict verdict = address_split(address, text);

	if (verdict == ADDRESS_BAD_PORT)
		return error_set(error, "the port of %s is not a number from 0 to 65535",
		                 quote(text).text);
	return verdict == ADDRESS_GOOD ||
	       error_set(error,
	                 "%s is not an address; write HOST:PORT, like 127.0.0.1:7400 or [::1]:7400",
	                 quote(text).text);
}
