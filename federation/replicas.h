/*
 * The claim of a source that has replicas. The leader makes it, and lists the standbys. Every
 * node keeps in touch with them, and so hears of a takeover from the new leader at once.
 */
#pragma once

#include "federation/state.h"

/* Whether the node's own replica has had news from etcd since replicas_review(). */
bool replicas_have_news(const struct federation *federation);
/* A leader renews the claim. Any other replica joins the leader, and gets the claim from there. */
void replicas_review(struct federation *federation);
