/* What one node accepts. Past these comes a refusal that names the limit. */
#pragma once

enum {
	MAX_ITEMS = 4000000,
	MAX_SUBSCRIPTIONS = 16000000,
	MAX_CHANNELS_PER_SUBSCRIBER = 1000000,
	MAX_PATTERNS = 10000,
	MAX_REPOSITORIES = 10000,
	MAX_DEGREE = 10000,
};
