/* Asks Linux what it knows of a TCP connection's path. */
#pragma once

#include "net/io/window.h"

/* Fills in all but the time. Fails for another kind of socket, and before Linux 4.10. */
bool path_read(int socket, struct path_state *path);

bool path_is_loopback(int socket);
