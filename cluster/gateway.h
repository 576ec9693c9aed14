/* Calls to etcd's JSON gateway, at whichever of its URLs works. Each blocks for up to a second. */
#pragma once

#include "formats/json/json.h"

struct gateway;

/* The strings must outlast the gateway. All but the URLs may be NULL. */
struct gateway_options {
	const char *const *urls; /* ends in NULL */
	const char *authorities; /* these three are files in PEM */
	const char *certificate;
	const char *key;
	const char *user;
	const char *password;
};

/* The error of a call that trying again will not cure, such as one with a wrong password. */
#define GATEWAY_REFUSAL g_quark_from_static_string("nearcast-etcd-refusal")

struct gateway *gateway_new(const struct gateway_options *options);
void gateway_free(struct gateway *gateway);

/* `path` is like "kv/txn". The caller frees the answer. After a failure, the next URL is used. */
json_object *gateway_call(struct gateway *gateway, const char *path, const char *body,
                          GError **error);
