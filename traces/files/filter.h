/* The window of time and the items that a user has asked for. */
#pragma once

#include "traces/settings.h"

struct filter;

/* *filter is NULL if everything is to be kept. It borrows nothing from the settings. */
bool filter_new(struct filter **filter, const struct trace_settings *settings, GError **error);
void filter_free(struct filter *filter);

bool filter_keeps(const struct filter *filter, nanos time, struct span item);
