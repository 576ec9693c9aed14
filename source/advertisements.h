/* The results that members combine, kept so that later plans can reuse them. */
#pragma once

#include "query/optimiser/query_plan.h"

/* What a member has said of the parts of one of its expressions. */
struct query_keys {
	uint64_t terms[PLAN_MAX_PARTS]; /* of each part that is a term of its sum, and else 0 */
	uint64_t whole;                 /* or 0 if the expression is that sum and no more */
	double gain;                    /* how much the result changes with the sum */
};

struct advertisements;

/* One result on offer. */
struct offer;

struct advertisements *advertisements_new(void);
/* Every offer must have been withdrawn. */
void advertisements_free(struct advertisements *all);

/* Returns NULL if enough nodes offer the same. */
struct offer *advertise(struct advertisements *all, const struct plan_request *request,
                        const struct query_keys *keys, const struct advertisement *advertisement);
void offer_withdraw(struct offer *offer);

/* The struct advertisement that the request could use, in its own units. The caller frees them. */
GArray *advertisements_for(const struct advertisements *all, const struct plan_request *request,
                           const struct query_keys *keys);
