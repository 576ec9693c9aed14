/* A request must come out the same whether it arrives whole or in two parts. */
#include "common/address.h"
#include "net/resp/parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static ssize_t parse_after_cut(struct span input, size_t cut)
{
	g_autofree char *part = g_memdup2(input.bytes, cut);
	struct resp_progress progress = {0};
	struct resp_request request;
	g_autoptr(GError) error = NULL;
	ssize_t size = resp_parse_request(&request, &progress, (struct span){part, cut}, &error);
	const char *start = size == 0 ? input.bytes : part;

	if (size == 0)
		size = resp_parse_request(&request, &progress, input, &error);
	g_assert((size < 0) == (error != NULL));
	if (size <= 0)
		return size;
	for (size_t i = 0; i < request.count; i++)
		g_assert(request.words[i].bytes >= start &&
		         request.words[i].bytes + request.words[i].length <= start + size);
	resp_request_clear(&request);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size == 0)
		return 0;
	struct span input = {(const char *)data + 1, size - 1};
	g_autofree char *text = g_strndup(input.bytes, input.length);
	struct address address;

	address_parse(&address, text, NULL);
	g_assert(parse_after_cut(input, data[0] % size) == parse_after_cut(input, 0));
	return 0;
}
