/* Holds a link's messages back, in order, for as long as the imposed cost model says. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"

#include <event2/event.h>

struct delay_line;

/* `release` is called from the loop, and must not free the line. */
struct delay_line *delay_line_new(struct event_base *events,
                                  void (*release)(void *context, struct span bytes), void *context);
void delay_line_free(struct delay_line *line);

/* Nothing is released until the delay is known. */
void delay_line_set_delay(struct delay_line *line, nanos delay);

/* Releases a copy of the bytes one delay after `departure`, and after all that came before. */
void delay_line_add(struct delay_line *line, struct span bytes, nanos departure);
/* The same, and holds back the bytes that were added last until then, as part of one packet. */
void delay_line_extend(struct delay_line *line, struct span bytes, nanos departure);

bool delay_line_is_empty(const struct delay_line *line);
