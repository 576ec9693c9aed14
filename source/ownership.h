/* A source has values only of the names that it owns, and deletes the others. */
#pragma once

#include "source/state.h"

/* Deletes a published item that no publisher asked to delete, so nothing waits for the store. */
void source_remove_item(struct source_item *item);
/* As source_remove_item(), and remembers the deletion, so that no restore undoes it. */
void source_forget(struct source_item *item);
