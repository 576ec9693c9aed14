/* A source has values only of the names that it owns, and deletes the others. */
#pragma once

#include "source/state.h"

/* Deletes a published item of the source's own accord, so nothing waits for the store. */
void source_forget(struct source_item *item);
