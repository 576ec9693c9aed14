/* JSON Web Tokens for tests. They are made without libjwt, so that they can also be malformed. */
#pragma once

#include <glib.h>

#define SIGNING_SECRET "a secret that is long enough to sign with"
#define HS256_HEADER "{\"alg\":\"HS256\",\"typ\":\"JWT\"}"

/* Tokens last as long as the test program. In claims, ' stands for ". */

/* Signs with HMAC, whatever the header says. With a NULL secret the signature is empty. */
const char *token_forge(const char *header, const char *claims, GChecksumType hash,
                        const char *secret);

/* A sound token with these members, and an expiry so many seconds from now. */
const char *token_lasting(double seconds, const char *members);
#define token_with(members) token_lasting(3600, members)
