/* Addresses that a user wrote, for which a mistake needs words. */
#pragma once

#include "base/address.h"
#include "common/error.h"

bool address_parse(struct address *address, const char *text, GError **error);
