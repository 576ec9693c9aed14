/* Takes in what a provider says about an item: new values, new bounds and samples of error. */
#pragma once

#include "repository/copy.h"

/* Takes a MESSAGE_UPDATE or a MESSAGE_VOUCH. */
void news_receive(struct supply *supply, const struct message *message);

/* As trunk_receive_steady(). */
size_t news_receive_steady(const struct provider *provider, const struct message *news,
                           size_t count, const bool *is_throttled);

/* Takes a MESSAGE_ERROR_SAMPLE. */
void news_take_error_sample(const struct supply *supply, const struct error_sample *sample);
