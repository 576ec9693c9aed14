/* A trunk that sends in stretches does just what one does that accounts for each update. */
#include "core/link/trunk.h"
#include "core/node.h"
#include "tests/support/testing.h"

struct side {
	struct node *node;
	struct trunk *trunk;
	unsigned marks, answers;
};

/* An update's slot stands for its size. */
static struct send_result count(void *transport, const struct message *message)
{
	((struct side *)transport)->marks += message->kind == MESSAGE_MARK;
	return (struct send_result){.size = message_is_news(message) ? message->update.slot : 1};
}

static void hang_up(void *transport)
{
}

static void begin(struct side *side)
{
	struct node_host host = {
		.send = count, .close = hang_up, .packet_header_size = PACKET_HEADER_SIZE, .id = 1};

	*side = (struct side){.node = node_new(&(struct node_options){0}, &host)};
	node_set_time(side->node, SECOND, SECOND);
	side->trunk = trunk_accept(side->node, side);
	trunk_receive(side->trunk, &(struct message){MESSAGE_GREETING, .greeting.node = 2});
}

static void send_plainly(struct side *side, const struct message *message)
{
	if (!trunk_has_room(side->trunk))
		return;
	trunk_send(side->trunk, message);
	trunk_send_mark_if_due(side->trunk);
}

static void disturb(struct side *side, int choice)
{
	nanos now = side->node->now;

	if (choice == 0)
		node_end_turn(side->node);
	else if (choice == 1)
		node_set_time(side->node, now + 7 * MILLISECOND, now);
	else if (choice == 2)
		trunk_send(side->trunk, &(struct message){.kind = MESSAGE_RECEIPT});
	else if (choice == 3)
		for (; side->answers < side->marks; side->answers++)
			trunk_receive(
				side->trunk,
				&(struct message){MESSAGE_ANSWER,
			                          .answer = {now, side->trunk->congestion.sent}});
}

static void stretches_change_no_count_and_no_mark(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct side plain, quick;
	unsigned in_stretches = 0;

	begin(&plain);
	begin(&quick);
	for (int step = 0; step < 200000; step++) {
		struct message update = {MESSAGE_UPDATE,
		                         .update.slot = g_rand_int_range(random, 3, 20)};
		int choice = g_rand_int_range(random, 0, 300);

		disturb(&plain, choice);
		disturb(&quick, choice);
		send_plainly(&plain, &update);
		if (trunk_is_in_stretch(quick.trunk)) {
			trunk_send_in_stretch(quick.trunk, &update);
			in_stretches++;
		} else {
			send_plainly(&quick, &update);
			trunk_start_stretch(quick.trunk);
		}
		assert_int_equal(quick.marks, plain.marks);
		assert_int_equal(quick.trunk->congestion.sent, plain.trunk->congestion.sent);
		assert_int_equal(quick.trunk->packet_size, plain.trunk->packet_size);
		assert_int_equal(quick.node->stats.load.bytes_out,
		                 plain.node->stats.load.bytes_out);
	}
	assert_true(in_stretches > 10000 && plain.marks > 100);
	node_free(plain.node);
	node_free(quick.node);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(stretches_change_no_count_and_no_mark)};

	return cmocka_run_group_tests_name("stretch", tests, NULL, NULL);
}
