/* Chooses the rate of a link that has shown a queue. */
#pragma once

#include "core/link/congestion.h"

/* Call after each answer. `former_sent_at` is when the mark before this one was sent. */
void pacing_learn_usual_queueing(struct congestion *congestion, nanos former_sent_at);

/* Whether the latest answer shows a queue that sending less would shorten. */
bool pacing_sees_queue(const struct congestion *congestion);
/* Whether a queue is likely soon, or may be growing, so that marks should be close together. */
bool pacing_is_watchful(const struct congestion *congestion);

void pacing_adopt(struct congestion *congestion, const struct throughput *throughput, nanos now);
/*
 * After an answer that measured no throughput: tries a faster pace, or gives such a try up.
 * `former_queueing` is that of the mark before this one.
 */
void pacing_probe(struct congestion *congestion, nanos former_queueing, nanos now);

/* Other trunks have left the bottleneck, so this one can count on at least that capacity. */
void pacing_raise(struct congestion *congestion, double capacity);

/*
 * Call after an answer, if the node's other links do not share this one's queue. A wait that the
 * link's own bytes cannot explain is then other traffic's doing, and is not yielded to.
 */
void pacing_stand_ground(struct congestion *congestion, nanos now);
