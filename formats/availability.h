/*
 * The topics on which a device, or its last will, says whether it is online. Such a topic is the
 * device's own topic and an ending, like "/LWT". It speaks for that topic and all below it.
 */
#pragma once

#include "formats/payload.h"

/* All zeros knows the usual endings. */
struct availability_rules {
	const char *const
		*endings; /* further ones, with no slash in front; NULL, or ends with it */
	bool is_ignored;
};

enum availability { AVAILABILITY_UNSAID, AVAILABILITY_ONLINE, AVAILABILITY_OFFLINE };

/* Whether it is such a topic. If the user's ending is the whole of it, the device is empty. */
bool availability_find_device(const struct availability_rules *rules, struct span topic,
                              struct span *device);

/* Reads a message on such a topic. `words` are as in the rules for payloads. */
enum availability availability_read(const struct availability_rules *rules, struct span topic,
                                    struct span payload, const char *const *words);

/* The device's second topic, if it has one, or NULL. The caller frees it. */
char *availability_twin(struct span device);

/* MQTT filters for the topics that speak for those of `filters`, and that these leave out. */
GStrv availability_filters(const struct availability_rules *rules, const char *const *filters);
