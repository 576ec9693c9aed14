#include "bench/links/network.h"

#include "bench/links/delay.h"
#include "bench/support/harness.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/pidfd.h>

#define DEVICE "wire"
/* Without ARP a frame is addressed to its own sender, so the ends hear each other if they match. */
#define SHARED_ADDRESS "02:00:00:00:00:01"
#define OTHER_ADDRESS "02:00:00:00:00:02"

enum { MAX_DESCRIPTORS = 256 };

const char *network_host(enum side side)
{
	return side == NEAR ? "10.0.0.1" : "10.0.0.2";
}

void network_enter(const struct network *network, enum side side)
{
	harness_require(setns(network->namespaces[side], CLONE_NEWNET) == 0,
	                "cannot enter a network namespace");
}

G_GNUC_PRINTF(3, 4)
static void run(const struct network *network, enum side side, const char *format, ...)
{
	GError *error = NULL;
	va_list arguments;
	int status = 0;

	va_start(arguments, format);
	g_autofree char *command = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	network_enter(network, side);
	if (g_spawn_command_line_sync(command, NULL, NULL, &status, &error))
		g_spawn_check_wait_status(status, &error);
	g_prefix_error(&error, "%s: ", command);
	harness_check(error);
}

static void write_setting(const char *path, const char *text)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);

	harness_require(file >= 0 && write(file, text, strlen(text)) > 0,
	                "cannot become root in a user namespace");
	close(file);
}

static void enter_user_namespace(void)
{
	g_autofree char *user = g_strdup_printf("0 %u 1", geteuid());
	g_autofree char *group = g_strdup_printf("0 %u 1", getegid());

	harness_require(unshare(CLONE_NEWUSER) == 0, "this system lets no user make namespaces");
	write_setting("/proc/self/setgroups", "deny");
	write_setting("/proc/self/uid_map", user);
	write_setting("/proc/self/gid_map", group);
}

static void lay_cable(const struct network *network, int delay_ms)
{
	int taps[SIDES];

	if (delay_ms == 0) {
		run(network, NEAR,
		    "ip link add " DEVICE " type veth peer " DEVICE " netns /proc/%d/fd/%d",
		    getpid(), network->namespaces[FAR]);
		return;
	}
	for (enum side side = NEAR; side < SIDES; side++) {
		network_enter(network, side);
		taps[side] = delay_open_tap(DEVICE);
	}
	delay_start(taps[NEAR], taps[FAR], delay_ms * MILLISECOND);
}

/* With ARP and IPv6 off, the counters hold nothing but the servers' own packets. */
static void configure(const struct network *network, enum side side, const char *congestion)
{
	run(network, side, "ip link set lo up");
	run(network, side, "ip link set " DEVICE " addrgenmode none");
	run(network, side,
	    "ip link set " DEVICE " address " SHARED_ADDRESS " arp off gso_max_segs 1 up");
	run(network, side, "ip address add %s dev " DEVICE, network_host(side));
	run(network, side, "ip route add default dev " DEVICE " %s %s", congestion ? "congctl" : "",
	    congestion ? congestion : "");
}

void network_open(struct network *network, const struct plan *plan)
{
	enter_user_namespace();
	for (enum side side = NEAR; side < SIDES; side++) {
		harness_require(unshare(CLONE_NEWNET) == 0, "cannot make a network namespace");
		network->namespaces[side] = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	}
	lay_cable(network, plan->delay_ms);
	for (enum side side = NEAR; side < SIDES; side++)
		configure(network, side, plan->congestion);
}

void network_set_rate(const struct network *network, double kbit)
{
	for (enum side side = NEAR; side < SIDES; side++)
		run(network, side,
		    "tc qdisc replace dev " DEVICE
		    " root tbf rate %.0fbit burst 1600 latency 400ms",
		    kbit * 1000);
}

void network_set_cut(const struct network *network, bool is_cut)
{
	run(network, FAR, "ip link set " DEVICE " address %s",
	    is_cut ? OTHER_ADDRESS : SHARED_ADDRESS);
}

/* Connecting a TCP socket to AF_UNSPEC aborts its connection, and both ends see a reset. */
void network_reset_connections(GPid child)
{
	const struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
	int process = pidfd_open(child, 0), resets = 0;

	for (int descriptor = 0; descriptor < MAX_DESCRIPTORS; descriptor++) {
		int copy = pidfd_getfd(process, descriptor, 0);
		struct sockaddr_in peer = {0};

		if (copy < 0)
			continue;
		if (getpeername(copy, (void *)&peer, &(socklen_t){sizeof(peer)}) == 0 &&
		    peer.sin_addr.s_addr == inet_addr(network_host(NEAR)))
			resets += connect(copy, &nowhere, sizeof(nowhere)) == 0;
		close(copy);
	}
	close(process);
	harness_require(resets > 0, "found no connection to reset");
}

struct sent network_sent(const struct network *network, enum side side)
{
	enum { BYTES_SENT = 8, PACKETS_SENT, COLUMNS };
	g_autofree char *table = NULL;
	GError *error = NULL;
	double columns[COLUMNS];

	network_enter(network, side);
	g_file_get_contents("/proc/thread-self/net/dev", &table, NULL, &error);
	harness_check(error);
	char *cursor = strstr(table, DEVICE ":") + strlen(DEVICE ":");

	for (int i = 0; i < COLUMNS; i++)
		columns[i] = g_ascii_strtod(cursor, &cursor);
	return (struct sent){columns[BYTES_SENT], columns[PACKETS_SENT]};
}
