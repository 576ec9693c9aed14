/* Many APIs report an error with status 200, in an answer like {"code": 429, "status": "error"}. */
#pragma once

#include "formats/json/json.h"

/*
 * Whether the document reports an error in place of readings. A device that reports a fault beside
 * its usual readings does not. The keys of `names` are the paths of the document's numbers, and
 * those of `last_names` the same for the last good answer, or it is NULL. Sets *status if the
 * report's code could be an HTTP status.
 */
bool error_report_recognize(json_object *document, GHashTable *names, GHashTable *last_names,
                            long *status);
