#include "core/state/work.h"
#include "tests/support/testing.h"

enum { STEPS_A_TURN = WORK_BUDGET / WORK_STEP };

struct chore {
	struct job job;
	struct work *work;
	int left;
	struct chore *leads_to;
};

static bool do_chore(struct job *job)
{
	struct chore *chore = OWNER_OF(job, struct chore, job);

	for (; chore->left > 0 && work_remains(chore->work); chore->left--)
		work_charge(chore->work, WORK_STEP);
	if (chore->left == 0 && chore->leads_to)
		job_start(chore->work, &chore->leads_to->job, do_chore);
	return chore->left == 0;
}

static void start(struct work *work, struct chore *chore, int steps)
{
	*chore = (struct chore){.work = work, .left = steps};
	job_start(work, &chore->job, do_chore);
}

static void run_turn(struct work *work)
{
	work_end_turn(work);
	work_run(work, work_deadline(work));
}

static void small_job_finishes_at_once_beside_a_large_one(void **state)
{
	struct work work;
	struct chore large, small;

	work_init(&work, 0);
	start(&work, &large, 100 * STEPS_A_TURN);
	start(&work, &small, 100);
	assert_int_equal(small.left, 0);
	run_turn(&work);
	start(&work, &small, 100);
	assert_int_equal(small.left, 0);
	assert_true(job_is_waiting(&large.job));
	job_finish(&work, &large.job);
	assert_int_equal(large.left, 0);
	assert_true(work_deadline(&work) == NEVER);
}

static void many_jobs_keep_to_the_budget_and_advance_alike(void **state)
{
	enum { CHORES = 1000, STEPS = 400 };
	struct work work;
	struct chore chores[CHORES];
	int turns = 0;

	work_init(&work, 0);
	for (int i = 0; i < CHORES; i++)
		start(&work, &chores[i], STEPS);
	for (; turns < CHORES * STEPS / STEPS_A_TURN / 2; turns++)
		run_turn(&work);
	for (int i = CHORES / 10; i < CHORES; i++)
		assert_in_range(chores[i].left, STEPS * 4 / 10, STEPS * 6 / 10);
	for (; work_deadline(&work) != NEVER; turns++)
		run_turn(&work);
	assert_in_range(turns, 1, CHORES * STEPS / STEPS_A_TURN + 2);
	assert_in_range(work.most_spent, WORK_BUDGET, WORK_BUDGET + 2 * WORK_STEP);
}

static void job_that_a_slice_starts_waits_and_can_be_cancelled(void **state)
{
	struct work work;
	struct chore second = {.work = &work, .left = 1};
	struct chore first = {.work = &work, .left = 1, .leads_to = &second};

	work_init(&work, 0);
	job_start(&work, &first.job, do_chore);
	assert_true(job_is_waiting(&second.job));
	job_cancel(&work, &second.job);
	work_run(&work, SECOND);
	assert_int_equal(second.left, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_job_finishes_at_once_beside_a_large_one),
		cmocka_unit_test(many_jobs_keep_to_the_budget_and_advance_alike),
		cmocka_unit_test(job_that_a_slice_starts_waits_and_can_be_cancelled),
	};

	return cmocka_run_group_tests_name("work in slices", tests, NULL, NULL);
}
