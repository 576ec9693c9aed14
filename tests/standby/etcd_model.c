#include "tests/standby/etcd_model.h"

static nanos *end_of(const struct etcd_model *etcd, int64_t lease)
{
	return &g_array_index(etcd->lease_ends, nanos, lease - 1);
}

static bool is_alive(const struct etcd_model *etcd, int64_t lease, nanos now)
{
	return lease > 0 && etcd->lease_ends && lease <= etcd->lease_ends->len &&
	       now < *end_of(etcd, lease);
}

static int64_t renew(struct etcd_model *etcd, int64_t lease, nanos now)
{
	if (!etcd->lease_ends)
		etcd->lease_ends = g_array_new(FALSE, TRUE, sizeof(nanos));
	if (!is_alive(etcd, lease, now))
		lease = g_array_set_size(etcd->lease_ends, etcd->lease_ends->len + 1)->len;
	*end_of(etcd, lease) = now + ETCD_LEASE_TIME;
	return lease;
}

bool etcd_model_ask(struct etcd_model *etcd, const struct etcd_request *request,
                    struct etcd_answer *answer, nanos now)
{
	if (request->verb == ETCD_RENEW) {
		*answer = (struct etcd_answer){.lease = renew(etcd, request->lease, now)};
		return true;
	}
	if (request->verb == ETCD_WRITE &&
	    (request->revision == etcd->roster_revision || etcd->ignores_revisions)) {
		if (!is_alive(etcd, request->lease, now))
			return false;
		etcd->roster = request->roster;
		etcd->roster_revision = ++etcd->revision;
		etcd->leaders_lease = request->lease;
	}
	*answer = (struct etcd_answer){request->lease, etcd->roster_revision, etcd->roster,
	                               is_alive(etcd, etcd->leaders_lease, now)};
	return true;
}

void etcd_model_forget(struct etcd_model *etcd)
{
	g_clear_pointer(&etcd->lease_ends, g_array_unref);
	*etcd = (struct etcd_model){0};
}
