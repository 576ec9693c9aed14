/* Finds the publishers whose pings have stopped: see session_expect_pings(). */
#pragma once

#include "publishing/state.h"

/* Checks each session in `silences` whose time has come. */
void silences_check(struct publishing *publishing);
