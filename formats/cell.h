/* What a cell looks like, before anything is known of its column. */
#pragma once

#include "core/value/name.h"

enum cell_kind { CELL_BLANK, CELL_TEXT, CELL_NUMBER, CELL_DATE, CELL_CLOCK, CELL_KINDS };

enum cell_kind cell_kind(struct span cell);
