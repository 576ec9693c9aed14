/* The inside of a network: its machines, and the connections between them. */
#pragma once

#include "core/link/rate_limit.h"
#include "core/protocol/codec.h"
#include "lab/sim/agenda.h"
#include "lab/sim/network.h"
#include "lab/sim/packet.h"

/* One end of a connection, and its node's transport. The two ends are freed together. */
struct sim_socket {
	struct agenda_event arrival; /* of the first packet; not set while a fault holds that up */
	struct packet_queue incoming;
	struct machine *machine;
	struct sim_socket *peer;
	struct trunk *trunk; /* NULL before the node has accepted it, and after it has closed it */
	LIST_ENTRY(sim_socket) in_machine;
	nanos delay;           /* to the peer, when it was last asked for; NEVER before that */
	struct codec *encoder; /* made once bytes count */
	nanos written_at;      /* what is written at one time shares packets */
	size_t written;
	struct packet *first_in_packet; /* the incoming message that began the latest TCP packet */
	bool is_shut;
	bool is_paused;
	bool is_filtered; /* it was dialled from outside a NAT, so nothing reaches it */
};

/* The private side of a site. */
struct machine {
	struct site site;
	struct network *network;
	struct agenda_event alarm;
	LIST_HEAD(, sim_socket) sockets; /* those that are not shut */
	SLIST_ENTRY(machine) in_entered;
	bool is_entered; /* since its alarm was last set */
	bool is_behind_nat;
	nanos send_cost;
	nanos entered_at;
	struct rate_limit uplink;
	struct rate_limit downlink;
	unsigned side;     /* of a partition */
	GSList *cut_from;  /* the machines from which nothing arrives */
	GSList *choked_to; /* see site_set_choked() */
};

struct network {
	struct network_hooks hooks;
	struct agenda agenda;
	nanos now;
	nanos busy_until; /* the last arrival of anything but routine messages */
	bool counts_bytes;
	GPtrArray *machines;
	GHashTable *by_address;
	SLIST_HEAD(, machine) entered;
	struct packet_queue spare_packets;
};

/* Does the work of site_enter(). */
void machine_enter(struct machine *machine);

/* The caller's end of a new connection, which is refused if `other` is dead or NULL. */
struct sim_socket *sim_socket_connect(struct machine *machine, struct machine *other,
                                      struct trunk *trunk);
/* The next four functions are a node's host's; see struct node_host. */
struct send_result sim_socket_send(void *transport, const struct message *message);
bool sim_socket_is_connected(void *transport);
void sim_socket_close(void *transport);
void sim_socket_reset(void *transport);

/* All that the socket has sent and that has not arrived is lost, and its peer sees a reset. */
void sim_socket_reset_peer(struct sim_socket *socket);

/* Stops the socket's traffic. The pair is freed once both are shut and neither has a trunk. */
void sim_socket_shut(struct sim_socket *socket);
/* Call when a fault may have begun or ceased to hold up what comes in. */
void sim_socket_schedule(struct sim_socket *socket);
/* Tells the socket's node that it may send again, if it was paused and is no longer choked. */
void sim_socket_resume(struct sim_socket *socket);
