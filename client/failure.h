/* Why something went wrong. It allocates nothing, so it can report that memory has run out. */
#pragma once

#include "client/nearcast.h"

#include <stdarg.h>

struct failure {
	enum nearcast_result result;
	char text[1024];
};

/* Each returns false, so that a caller can return it. An argument may be failure->text. */
bool failure_set(struct failure *failure, enum nearcast_result result, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
bool failure_no_memory(struct failure *failure);

void failure_vset(struct failure *failure, enum nearcast_result result, const char *format,
                  va_list arguments) __attribute__((format(printf, 3, 0)));
