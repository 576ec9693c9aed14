/* MQTT's topic filters, in which + stands for one level and # for all the rest. */
#pragma once

#include "base/span.h"

#include <glib.h>

/* Whether each wildcard is a whole level, and any # the last. */
bool topic_filter_is_valid(struct span filter);
bool topic_has_wildcard(struct span topic);

/* As a broker matches: a wildcard at the start passes over the topics that start with $. */
bool topic_filter_matches(struct span filter, struct span topic);

/* Appends a glob pattern that matches all that the filter does, and perhaps more. */
void topic_filter_append_pattern(GString *pattern, struct span filter);

/* Whether one of the filters matches the topic or, if that is a filter too, all that it matches. */
bool topic_filters_cover(const char *const *filters, struct span topic);
