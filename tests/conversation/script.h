/* The bytes that make every choice in a conversation. Once they run out, each choice is 0. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct script {
	const uint8_t *bytes;
	size_t left;
	bool has_only_customers; /* who show signed tokens, and never the static one */
};

/* A number below `count`, which is at most 256. */
static inline unsigned script_choose(struct script *script, size_t count)
{
	if (script->left == 0)
		return 0;
	script->left--;
	return *script->bytes++ % count;
}

static inline bool script_one_in(struct script *script, size_t count)
{
	return script_choose(script, count) == count - 1;
}

#define script_pick(script, array) ((array)[script_choose(script, G_N_ELEMENTS(array))])
#define script_word(script, ...) script_pick(script, ((const char *const[]){__VA_ARGS__}))
