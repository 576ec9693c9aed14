/*
 * Schedules reviews. In a review, the layout by items plans one item's tree again. That happens as
 * the item's demand changes, as more of its values are known, and as members fall behind.
 */
#pragma once

#include "layout/state.h"

/* Each of these reports an event that may call for a review. */
void review_note_demand(struct layout *layout, struct layout_item *item);
void review_note_value(struct layout *layout, struct layout_item *item, const struct value *value);
void review_note_settled(struct layout *layout, struct layout_item *item);
void review_note_overload(struct layout *layout, struct layout_member *member, nanos lag);
void review_note_uplink(struct layout *layout, struct layout_member *member);

nanos review_deadline(const struct layout *layout);
/* Does a bounded amount of work. */
void review_run_due(struct layout *layout);
