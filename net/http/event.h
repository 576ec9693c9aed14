/* A reading as JSON. Streams write millions a second, so this allocates nothing. */
#pragma once

#include "core/value/name.h"
#include "core/value/reading.h"

/* At least as many bytes as http_event_write() will write. */
size_t http_event_size_bound(struct span item, const struct reading *reading, struct span channel);

/* Writes {"item", "value", "time"}, with "channel" unless that is empty, and returns the end. */
char *http_event_write(char *out, struct span item, const struct reading *reading,
                       struct span channel);

/* Appends the same to a string, without a channel. */
void http_event_append(GString *text, struct span item, const struct reading *reading);

/* Writes the name in quotes, and returns the end. Escapes may double its length. */
char *http_event_write_name(char *out, struct span name);
