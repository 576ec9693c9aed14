/*
 * Published algorithms that nearcast can be compared with. Each file here has one, and puts its
 * hooks into a forwarding policy.
 */
#pragma once

#include "core/state/options.h"
#include "core/state/policy.h"

/* The policy that the options and the overlay's tagging ask for. */
struct policy experiments_choose_policy(const struct node_options *options, enum tagging tagging);
