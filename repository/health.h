/* Watches a repository's providers: doubts the late ones, and tries the lost ones again. */
#pragma once

#include "repository/provider.h"

/* When its values were last known to be good: now, unless it lags, is doubted or is overdue. */
nanos provider_last_known_good(const struct provider *provider);

void provider_take_heartbeat(struct provider *provider, const struct heartbeat *heartbeat);

/* Call when its link has failed. The source is told, so that the layout finds another way. */
void provider_lose(struct provider *provider, const char *cause);

/* The provider, which is doubted as a whole, will vouch for each of its supplies anew. */
void provider_doubt_each_supply(struct provider *provider);

/* Doubts the providers that have not vouched for too long, or all while the node is cut off. */
void providers_check_lag(struct repository *repository);

/* Tries lost providers again, and closes the links that have no more use. */
void providers_run_timers(struct repository *repository);
