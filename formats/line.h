/* A line of "ITEM VALUE", as people type it. */
#pragma once

#include "core/value/name.h"
#include "core/value/value.h"

struct line {
	char item[NAME_MAX_LENGTH + 1];
	struct value value; /* absent for a blank line, a comment or a header */
};

/*
 * The value comes last, after a tab, a space, a comma or a semicolon. A name may hold spaces, and
 * in double quotes or before a tab, anything. What can be read in two ways is an error.
 */
bool line_parse(struct line *line, struct span text, GError **error);

/* Checks that it is the name of an item, and not an expression. */
bool line_check_item(struct span item, GError **error);
