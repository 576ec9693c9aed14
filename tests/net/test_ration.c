/* The share of a node's time that checking wrong tokens may take. */
#include "net/token/ration.h"
#include "tests/support/testing.h"

/* Each address tries a wrong token whenever it may. Returns the share of the time that took. */
static double share_wasted(struct ration *ration, uint32_t addresses, nanos *now)
{
	const nanos check = MILLISECOND / 2, end = 60 * SECOND;
	nanos wasted = 0;

	for (uint32_t turn = 0; *now < end; turn++, *now += check)
		if (ration_allows(ration, turn % addresses, *now)) {
			ration_note_waste(ration, turn % addresses, check, *now);
			wasted += check;
		}
	return (double)wasted / (double)end;
}

static void wrong_signatures_take_a_bounded_share_and_keep_nobody_else_out(void **state)
{
	static const struct {
		uint32_t addresses;
		double most;
	} cases[] = {{1, 0.22}, {10, 0.22}, {RATION_BUCKETS - 1, 0.25}};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct ration ration = {0};
		nanos now = 0;
		double share = share_wasted(&ration, cases[i].addresses, &now);

		assert_true(share > 0.01 && share < cases[i].most);
		assert_true(ration_allows(&ration, RATION_BUCKETS - 1, now));
	}
}

static void nobody_behind_a_proxy_waits_while_the_waste_is_within_the_share(void **state)
{
	struct ration ration = {0};

	for (nanos now = 0; now < 60 * SECOND; now += 6 * MILLISECOND) {
		assert_true(ration_allows(&ration, 0, now));
		ration_note_waste(&ration, 0, MILLISECOND, now);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wrong_signatures_take_a_bounded_share_and_keep_nobody_else_out),
		cmocka_unit_test(nobody_behind_a_proxy_waits_while_the_waste_is_within_the_share),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
