/* The part of a node's status that tells what has happened. */
#pragma once

#include <json-c/json_object.h>

struct server;

/* Adds `now`, `events` and `departed` to a status that has its `nodes`. */
void status_put_events(struct json_object *status, const struct server *server);
