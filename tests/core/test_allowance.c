/* What a connection with a signed token takes of its holder's account, and gives back. */
#include "core/clients/allowance.h"
#include "tests/support/testing.h"

/* The most subscriptions that the account would let one more connection have. */
static uint32_t room_in(const struct account *account)
{
	struct quota cost = {0};

	for (uint32_t bit = 1U << 30; bit > 0; bit /= 2) {
		cost.of[RESOURCE_SUBSCRIPTIONS] += bit;
		if (!account_has_room(account, NULL, &cost, &default_quota, NULL))
			cost.of[RESOURCE_SUBSCRIPTIONS] -= bit;
	}
	return cost.of[RESOURCE_SUBSCRIPTIONS];
}

/* A connection that changes to a static token drops its allowance, and keeps its matches. */
static void matches_that_outlast_their_allowance_leave_its_account(void **state)
{
	g_autoptr(GHashTable) accounts = accounts_new();
	struct account *account = account_obtain(accounts, "acme");
	struct allowance *allowance = allowance_new();
	uint32_t room = room_in(account);

	allowance_renew(allowance, NULL, &default_quota, account);
	for (int match = 0; match < 3; match++)
		allowance_charge(allowance, NULL, &one_subscription);
	assert_int_equal(room_in(account), room - 3);
	allowance_unref(allowance);
	assert_int_equal(room_in(account), room);
	account_unref(account);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(matches_that_outlast_their_allowance_leave_its_account),
	};

	return cmocka_run_group_tests_name("allowance", tests, NULL, NULL);
}
