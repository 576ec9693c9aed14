/* What the C library reads from a node. */
#include "client/answer.h"
#include "client/server_list.h"

#include <assert.h>
#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *bytes = g_memdup2(data, size);
	struct answer answer;
	struct server_list list;
	struct stamp stamp;

	if (size == 0 || answer_parse(&answer, bytes, size) <= 0 || !server_list_init(&list, "a:1"))
		return 0;
	for (size_t i = 0; i < answer.count; i++) {
		server_list_learn(&list, answer.parts[i].bytes, false);
		answer_take_stamp(&answer.parts[i], &stamp);
		assert(answer.parts[i].bytes[answer.parts[i].length] == '\0');
	}
	server_list_clear(&list);
	return 0;
}
