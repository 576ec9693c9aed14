/* A client that writes down all that it is told. */
#pragma once

#include "client/nearcast.h"
#include "tests/client/fixture.h"

struct recorder {
	struct nearcast *client;
	GString *story;              /* like "connected X=1 disconnected X=NaN " */
	struct nearcast_event event; /* the latest */
	char text[1024];
	int64_t time; /* of the latest update */
};

struct recorder *recorder_new(struct nearcast_options options);
void recorder_free(struct recorder *recorder);

void recorder_on_update(void *context, const struct nearcast_update *update);
/* Subscribes, to a pattern if the text has a * in it. */
void recorder_follow(struct recorder *recorder, const char *subscription);

/* Drives the client until the story is as long as this, checks it, and starts a new one. */
void recorder_expect(struct recorder *recorder, const char *story);
