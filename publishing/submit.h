/* Sends each of a session's requests to the owners of its items: see session_submit(). */
#pragma once

#include "publishing/session.h"

/* The session's holder at this node's own source, while that has answered everything; or NULL. */
struct holder *session_local_holder(const struct session *session);
