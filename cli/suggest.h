/* Finds the word that a user probably meant. */
#pragma once

#include <stddef.h>

struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};

/* Keeps the candidate as `best` if it is close to what was typed, and the closest so far. */
void suggestion_consider(struct suggestion *suggestion, const char *candidate);
