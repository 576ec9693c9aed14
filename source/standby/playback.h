/* Makes the changes of a leader's log (source/standby/log.h) to a standby's items. */
#pragma once

#include "source/state.h"

struct playback *playback_new(struct source *source);
/* The source follows the log no longer. The holders of its items count as having just closed. */
void playback_free(struct playback *playback);

/* `since_1970` is when the leader sent the segment. A failure may leave it partly applied. */
bool playback_segment(struct playback *playback, struct span segment, nanos since_1970,
                      GError **error);

/*
 * A transfer is about to come. Expressions give no result until it ends, as they would mix old and
 * new values.
 */
void playback_start_copy(struct playback *playback);
/* Deletes, in slices, the items that the log has not named since the start. */
void playback_delete_the_rest(struct playback *playback);
bool playback_has_all_items(const struct playback *playback);
void playback_end_copy(struct playback *playback);
