#include "tests/standby/fleet.h"

#include "core/link/trunk.h"
#include "lab/sim/socket.h"
#include "tests/support/testing.h"

/* These are the times that the real etcd client and the real program allow. */
#define ETCD_TIMEOUT SECOND
#define LONGEST_HANDOVER (3 * SECOND)
#define FAREWELL (200 * MILLISECOND)

struct stray_request {
	nanos due;
	struct etcd_request request;
};

static nanos some_time(struct fleet *fleet, int most_milliseconds)
{
	return fleet_now(fleet) +
	       g_rand_int_range(fleet->random, 1, most_milliseconds + 1) * MILLISECOND;
}

static bool is_awake(const struct box *box)
{
	return box_is_running(box) && !box->site->is_frozen;
}

bool box_is_ready(const struct box *box)
{
	return box_is_running(box) && node_is_ready(box->site->node);
}

struct box *fleet_leader(struct fleet *fleet)
{
	assert_true(fleet->etcd.roster.count > 0);
	return &fleet->boxes[fleet->etcd.roster.replicas[0].address.text[0] - 'a'];
}

static nanos delay(void *fleet, const struct site *from, const struct site *to)
{
	const struct box *first = from->owner, *second = to->owner;
	const struct box *box = !first ? second : !second ? first : NULL;

	return ((struct fleet *)fleet)->delay + (box ? box->detour : 0);
}

/* A packet that is held back is on its way, but is never due. */
static struct send_result send_held(void *transport, const struct message *message)
{
	const struct sim_socket *socket = transport;
	struct box *box = socket->machine->site.owner;
	struct send_result result = sim_socket_send(transport, message);
	struct packet *last = NULL, *each;

	if (socket->is_shut || !socket->trunk || socket->trunk->is_apart || !box->replica)
		return result;
	STAILQ_FOREACH(each, &socket->peer->incoming, in_queue)
		last = each;
	if (last) {
		last->due = NEVER;
		g_hash_table_insert(box->positions, last,
		                    GSIZE_TO_POINTER(replica_position(box->replica)));
		sim_socket_schedule(socket->peer);
	}
	return result;
}

static void release_packets(struct box *box, struct sim_socket *to, uint64_t released)
{
	struct packet *packet;

	STAILQ_FOREACH(packet, &to->incoming, in_queue)
		if (packet->due == NEVER &&
		    GPOINTER_TO_SIZE(g_hash_table_lookup(box->positions, packet)) <= released)
			packet->due = fleet_now(box->fleet) +
			              delay(box->fleet, box->site, &to->machine->site);
}

static void drop_packets(struct box *box, struct sim_socket *to, uint64_t released)
{
	struct packet_queue kept = STAILQ_HEAD_INITIALIZER(kept);

	for (struct packet *packet; (packet = packet_take(&to->incoming));)
		if (packet->due == NEVER)
			packet_free(packet);
		else
			STAILQ_INSERT_TAIL(&kept, packet, in_queue);
	STAILQ_CONCAT(&to->incoming, &kept);
}

/*
 * This looks at the receiving ends, as the box may have closed a connection that still has output.
 */
static void each_output(struct box *box, void (*visit)(struct box *, struct sim_socket *, uint64_t),
                        uint64_t released)
{
	const GPtrArray *machines = box->fleet->network->machines;
	struct sim_socket *socket;

	for (guint i = 0; i < machines->len; i++)
		LIST_FOREACH(socket, &((struct machine *)machines->pdata[i])->sockets, in_machine)
			if (&socket->peer->machine->site == box->site) {
				visit(box, socket, released);
				sim_socket_schedule(socket);
			}
}

static void disconnect_users(struct box *box)
{
	for (guint i = 0; i < box->fleet->users->len; i++)
		if (((struct user *)box->fleet->users->pdata[i])->site == box->site)
			user_disconnect(box->fleet->users->pdata[i]);
}

static struct sim_socket *any_gated_socket(const struct box *box)
{
	struct sim_socket *socket;

	LIST_FOREACH(socket, &OWNER_OF(box->site, struct machine, site)->sockets, in_machine)
		if (socket->trunk && !socket->trunk->is_apart)
			break;
	return socket;
}

static void note_interruption(void *box)
{
	((struct box *)box)->is_interrupted = true;
}

static void interrupt(struct box *box)
{
	g_autoptr(GPtrArray) trunks = g_ptr_array_new();

	box->is_interrupted = false;
	each_output(box, drop_packets, 0);
	disconnect_users(box);
	publishing_drop_waiting(box->site->publishing);
	for (struct sim_socket *socket; (socket = any_gated_socket(box));) {
		g_ptr_array_add(trunks, socket->trunk);
		trunk_hang_up(socket->trunk);
	}
	for (guint i = 0; i < trunks->len; i++)
		trunk_break(trunks->pdata[i], LINK_RESET, "it was interrupted");
}

static void release(struct box *box)
{
	const struct fleet *fleet = box->fleet;
	uint64_t released = fleet->is_unfenced ? UINT64_MAX : replica_released(box->replica);

	each_output(box, release_packets, released);
	for (guint i = 0; i < fleet->users->len; i++)
		if (((struct user *)fleet->users->pdata[i])->site == box->site)
			user_receive(fleet->users->pdata[i], released);
}

static void ask_etcd(void *context, const struct etcd_request *request)
{
	struct box *box = context;

	box->request = request;
	box->asked_at = fleet_now(box->fleet);
	box->request_due = some_time(box->fleet, 5);
	box->answer_due = NEVER;
}

static bool put_to_etcd(struct fleet *fleet, const struct etcd_request *request,
                        struct etcd_answer *answer)
{
	uint64_t epoch = fleet->etcd.roster.epoch;
	bool is_answered = etcd_model_ask(&fleet->etcd, request, answer, fleet_now(fleet));

	if (fleet->etcd.roster.epoch != epoch && !fleet_leader(fleet)->has_been_ready)
		fleet->history.may_be_lost = fleet->history.last_number;
	return is_answered;
}

static void take_strays(struct fleet *fleet)
{
	for (guint i = fleet->stray_requests->len; i-- > 0;) {
		struct stray_request *stray =
			&g_array_index(fleet->stray_requests, struct stray_request, i);

		if (stray->due > fleet_now(fleet) || fleet->is_etcd_down)
			continue;
		put_to_etcd(fleet, &stray->request, &(struct etcd_answer){0});
		g_array_remove_index(fleet->stray_requests, i);
	}
}

/* A request that has been sent goes on, even if its sender is frozen. */
static void carry_request(struct box *box)
{
	struct fleet *fleet = box->fleet;

	if (!box->request || box->request_due > fleet_now(fleet))
		return;
	box->request_due = NEVER;
	if (fleet->is_etcd_down || box->is_cut_from_etcd) {
		struct stray_request stray = {some_time(fleet, 6000), *box->request};

		if (g_rand_boolean(fleet->random))
			g_array_append_val(fleet->stray_requests, stray);
	} else if (put_to_etcd(fleet, box->request, &box->answer) && !box->is_deaf_to_etcd) {
		box->answer_due = some_time(fleet, 5);
	}
}

static nanos answered_at(const struct box *box)
{
	return box->request ? MIN(box->answer_due, box->asked_at + ETCD_TIMEOUT) : NEVER;
}

static void take_answer(struct box *box)
{
	if (answered_at(box) > fleet_now(box->fleet))
		return;
	box->request = NULL;
	if (box->answer_due == NEVER)
		replica_take_failure(box->replica, "the model: it timed out");
	else
		replica_take_answer(box->replica, &box->answer);
}

static void commit(struct box *box)
{
	memory_store_write(box->store, g_steal_pointer(&box->batch));
	journal_committed(box->journal);
}

static void commit_all(struct box *box)
{
	while (box->batch || (box->batch = journal_next_batch(box->journal)))
		commit(box);
}

static void write_store(struct box *box)
{
	if (box->batch && box->batch_due <= fleet_now(box->fleet))
		commit(box);
	if (!box->batch && (box->batch = journal_next_batch(box->journal)))
		box->batch_due = some_time(box->fleet, 8);
}

static void leave(struct box *box)
{
	nanos now = fleet_now(box->fleet);

	if (!box->exits_at) {
		box->exits_at = now + LONGEST_HANDOVER;
		replica_stop(box->replica);
	}
	if (!replica_is_handing_over(box->replica))
		box->exits_at = MIN(box->exits_at, now + FAREWELL);
	if (now < box->exits_at)
		return;
	if (box->journal) {
		commit_all(box);
		journal_stop(box->journal);
		commit_all(box);
	}
	box_kill(box);
}

static void attend(struct box *box)
{
	carry_request(box);
	if (!is_awake(box))
		return;
	site_enter(box->site);
	take_answer(box);
	if (box->is_interrupted)
		interrupt(box);
	if (box->journal)
		write_store(box);
	release(box);
	box->has_been_ready |= box_is_ready(box);
	if (box->is_stopping && publishing_has_stopped(box->site->publishing))
		leave(box);
}

static nanos box_deadline(const struct box *box)
{
	nanos deadline = box->request ? box->request_due : NEVER;

	if (!is_awake(box))
		return deadline;
	return MIN(MIN(deadline, answered_at(box)), box->batch ? box->batch_due : NEVER);
}

void fleet_run_for(struct fleet *fleet, nanos duration)
{
	nanos end = fleet_now(fleet) + duration;
	unsigned steps_at_one_time = 0;

	for (bool has_stepped = true; has_stepped || fleet_now(fleet) < end;) {
		nanos limit = end, before = fleet_now(fleet);

		take_strays(fleet);
		for (struct box *box = fleet->boxes; box < fleet->boxes + BOXES; box++) {
			attend(box);
			limit = MIN(limit, box_deadline(box));
		}
		has_stepped = network_step(fleet->network, limit);
		steps_at_one_time = fleet_now(fleet) == before ? steps_at_one_time + 1 : 0;
		if (steps_at_one_time > 1000000)
			fail_msg("a node keeps asking for a turn:\n%s", fleet->log->str);
	}
}

static void set_up_source(struct box *box)
{
	struct source *source = box->site->source;

	if (box->definition)
		assert_true(source_define(source, span_of("D"), span_of(box->definition), NULL));
	if (box->expire_after)
		assert_true(source_expire_after(source, span_of("E*"), box->expire_after, NULL));
	box->journal = box->store ? memory_store_load(box->store, source) : NULL;
	if (box->journal)
		commit_all(box);
}

void box_start(struct box *box, bool is_forced)
{
	struct fleet *fleet = box->fleet;
	struct source_options source = {.epoch = g_rand_int(fleet->random) | 1,
	                                .address = box->address};
	struct site_options options = {{.degree = fleet->degree},
	                               box->address,
	                               box->address,
	                               box->join,
	                               &source,
	                               box->owns,
	                               .seed = g_rand_int(fleet->random)};

	box->replica = NULL;
	box->site = network_add(fleet->network, &options, box);
	box->site->node->host.send = send_held;
	box->has_been_ready = box->is_stopping = box->is_interrupted = false;
	box->exits_at = 0;
	set_up_source(box);
	box->replica = replica_new(box->site->source,
	                           &(struct replica_options){box->address, box->address[0],
	                                                     g_rand_int(fleet->random), is_forced},
	                           &(struct replica_host){box, ask_etcd, note_interruption});
	federation_set_replica(box->site->federation, box->replica);
}

void box_kill(struct box *box)
{
	if (box->request && box->request_due != NEVER) {
		struct stray_request stray = {box->request_due, *box->request};

		g_array_append_val(box->fleet->stray_requests, stray);
	}
	each_output(box, drop_packets, 0);
	site_kill(box->site);
	disconnect_users(box);
	box->request = NULL;
	box->batch = NULL;
}

void box_stop(struct box *box)
{
	site_enter(box->site);
	box->is_stopping = true;
	publishing_stop_taking(box->site->publishing);
	federation_leave(box->site->federation);
}

struct site *fleet_add_repository(struct fleet *fleet, const char *join)
{
	g_autofree char *address = g_strdup_printf("r%u", ++fleet->repositories);
	g_auto(GStrv) seeds = g_strsplit(join, ",", -1);

	return network_add(fleet->network,
	                   &(struct site_options){{.degree = fleet->degree},
	                                          .address = address,
	                                          .join = (const char *const *)seeds,
	                                          .seed = g_rand_int(fleet->random)},
	                   NULL);
}

static void count(void *fleet, const struct journey *journey)
{
	((struct fleet *)fleet)->sent[journey->message->kind]++;
}

static void keep_log(void *context, const struct site *site, const char *text)
{
	struct fleet *fleet = context;

	g_string_append_printf(fleet->log, "%.3f %s: %s\n", nanos_to_seconds(fleet_now(fleet)),
	                       site->address, text);
}

struct fleet *fleet_new(uint32_t seed)
{
	struct fleet *fleet = g_new(struct fleet, 1);

	*fleet = (struct fleet){
		network_new(&(struct network_hooks){fleet, delay, count, .log = keep_log}),
		g_rand_new_with_seed(seed),
		.users = g_ptr_array_new_with_free_func((GDestroyNotify)user_free),
		.log = g_string_new(NULL),
		.stray_requests = g_array_new(FALSE, FALSE, sizeof(struct stray_request)),
		.delay = MILLISECOND,
		.degree = 4,
	};
	for (unsigned i = 0; i < BOXES; i++) {
		fleet->boxes[i] = (struct box){fleet,
		                               {(char)('a' + i)},
		                               memory_store_new(),
		                               .positions = g_hash_table_new(NULL, NULL)};
		memory_store_set_identity(fleet->boxes[i].store, 101 + i);
	}
	return fleet;
}

void fleet_free(struct fleet *fleet)
{
	g_ptr_array_unref(fleet->users);
	for (struct box *box = fleet->boxes; box < fleet->boxes + BOXES; box++)
		box->replica = NULL;
	network_free(fleet->network);
	for (struct box *box = fleet->boxes; box < fleet->boxes + BOXES; box++) {
		g_clear_pointer(&box->store, memory_store_free);
		g_hash_table_unref(box->positions);
	}
	etcd_model_forget(&fleet->etcd);
	g_array_unref(fleet->stray_requests);
	g_string_free(fleet->log, TRUE);
	g_free(fleet->history.violation);
	g_rand_free(fleet->random);
	g_free(fleet);
}
