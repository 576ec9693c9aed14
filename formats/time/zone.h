/* Time zones, as files and users name them. */
#pragma once

#include "formats/time/timestamp.h"

/* Reads "UTC", "EST", "GMT-07:00", "+0530" or "Europe/Paris". NULL if it is none of those. */
GTimeZone *zone_new(struct span text);

/*
 * Finds what is meant as a zone in a header or a title, even if zone_new() cannot read it, like
 * "ET" or "local time". In prose, only capitals count. The caller frees the result, which may be
 * NULL.
 */
char *zone_find(const char *text, bool is_prose);

/* A local time that occurs twice, as the clocks go back, is the instant nearer to `near`. */
nanos zone_to_utc(GTimeZone *zone, nanos local, nanos near);
