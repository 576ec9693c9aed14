/* A real etcd on loopback, and a folder for it and for stores. */
#pragma once

#include "tests/support/process.h"

enum { MOST_MEMBERS = 3 };

struct etcd {
	char *folder;
	unsigned count;
	const char *certificate; /* which its clients must show too; NULL without TLS */
	const char *authority;   /* the same without its key, as etcdctl needs it */
	char *client_urls[MOST_MEMBERS + 1];
	char *peer_urls[MOST_MEMBERS];
	struct process *members[MOST_MEMBERS]; /* NULL while one is down */
	char *urls;                            /* as --etcd takes them */
};

/* Returns once etcd takes writes. */
struct etcd *etcd_new(unsigned count, const char *certificate);
/* Removes the folder too. */
void etcd_free(struct etcd *etcd);

void etcd_kill(struct etcd *etcd, unsigned member);
/* Starts the members that are down, and returns once etcd takes writes. */
void etcd_revive(struct etcd *etcd);
/* From now on, only that user may use it, and only for the keys of nearcast. */
void etcd_require_password(struct etcd *etcd, const char *user, const char *password);

/* A loopback address that was free just now. It lasts as long as the program. */
const char *free_address(void);
