/* Hash tables that find things by their bytes. */
#pragma once

#include "base/span.h"

#include <glib.h>

/* The keys point to a struct span, usually the first member of the entry itself. */
GHashTable *span_table_new(GDestroyNotify free_key);
