/* The claims that a node has saved. What is read must come out the same when it is saved again. */
#include "federation/claim.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *rewrite(const char *saved)
{
	g_autoptr(GPtrArray) claims = claims_parse(saved, NULL);

	if (!claims)
		return NULL;
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < claims->len; i++)
		claim_format(claims->pdata[i], text);
	return g_string_free(text, FALSE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *saved = g_strndup(size ? (const char *)data : "", size);
	g_autofree char *once = rewrite(saved);
	g_autofree char *twice = once ? rewrite(once) : NULL;

	g_assert_cmpstr(once, ==, twice);
	return 0;
}
