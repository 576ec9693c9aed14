/* cmocka, with the headers that it needs first and the assertions that it lacks. */
#pragma once

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, part)                                                            \
	do {                                                                                   \
		const char *whole_ = (text);                                                   \
		if (!whole_ || !strstr(whole_, (part)))                                        \
			fail_msg("\"%s\" is not in \"%s\"", (part), whole_ ? whole_ : "NULL"); \
	} while (0)

/* A number from the environment, by which a test is made longer or is replayed. */
static inline uint32_t setting(const char *name, uint32_t fallback)
{
	return g_getenv(name) ? g_ascii_strtoull(g_getenv(name), NULL, 10) : fallback;
}
