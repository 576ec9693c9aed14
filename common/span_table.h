/* Hash tables that find things by their bytes. */
#pragma once

#include "base/span.h"

#include <glib.h>
#include <stdint.h>

uint32_t span_hash(struct span span);

/* The keys point to a struct span, usually the first member of the entry itself. */
GHashTable *span_table_new(GDestroyNotify free_key);

/* An entry of `size` zeroed bytes that starts with its own copy of the key. g_free() frees it. */
void *span_table_entry_new(size_t size, struct span key);
