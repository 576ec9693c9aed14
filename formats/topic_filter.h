/* MQTT's topic filters, in which + stands for one level and # for all the rest. */
#pragma once

#include "base/span.h"

/* Whether one of the filters matches the topic or, if that is a filter too, all that it matches. */
bool topic_filters_cover(const char *const *filters, struct span topic);
