/* Reads an address that a user wrote, and explains any mistake in it. */
#pragma once

#include "base/address.h"
#include "common/error.h"

bool address_parse(struct address *address, const char *text, GError **error);
