/* Shows what is wrong with the nodes of a status, and what has lately happened. */
#pragma once

#include "formats/json/json.h"

/* Each of its tables follows an empty line, and is left out if it has no rows. */
void health_view_write(json_object *status, GString *out);
