/* The results that members combine, kept so that later plans can reuse them. */
#pragma once

#include "query/optimiser/query_plan.h"

/* The keys that identify the parts of an expression, so that other expressions can match them. */
struct query_keys {
	/* Each part's key if the part is a term of the expression's sum, and otherwise 0. */
	uint64_t terms[PLAN_MAX_PARTS];
	/* The key of the whole expression, or 0 if that is just the sum. */
	uint64_t whole;
	double gain; /* how much the result changes with the sum */
};

struct advertisements;

/* One result that a member offers to later plans. */
struct offer;

struct advertisements *advertisements_new(void);
/* Every offer must have been withdrawn. */
void advertisements_free(struct advertisements *all);

/* Returns NULL if enough nodes already offer the same. offer_withdraw() frees the offer. */
struct offer *advertise(struct advertisements *all, const struct plan_request *request,
                        const struct query_keys *keys, const struct advertisement *advertisement);
void offer_withdraw(struct offer *offer);

/*
 * Returns an array of the struct advertisement that the request could use, with costs and radii in
 * the request's units. The caller frees it.
 */
GArray *advertisements_for(const struct advertisements *all, const struct plan_request *request,
                           const struct query_keys *keys);
