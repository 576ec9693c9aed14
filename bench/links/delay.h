/* A long cable between two TAP devices. It stands in for netem, which not every kernel has. */
#pragma once

#include "base/nanos.h"

/* Makes the device in the present network namespace, and returns its descriptor. */
int delay_open_tap(const char *name);

/* Passes each frame to the other device after the delay, until the process ends. */
void delay_start(int first_tap, int second_tap, nanos delay);
