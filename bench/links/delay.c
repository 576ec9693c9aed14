#include "bench/links/delay.h"

#include "bench/support/harness.h"

#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sys/ioctl.h>

struct packet {
	gint64 due; /* in microseconds, on GLib's monotonic clock */
	size_t length;
	char bytes[ETH_FRAME_LEN];
};

/* One direction of the cable, with a thread at each end. */
struct lane {
	int from;
	int to;
	nanos delay;
	GAsyncQueue *packets;
};

int delay_open_tap(const char *name)
{
	struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
	int tap = open("/dev/net/tun", O_RDWR | O_CLOEXEC);

	g_strlcpy(request.ifr_name, name, sizeof(request.ifr_name));
	harness_require(tap >= 0 && ioctl(tap, TUNSETIFF, &request) == 0,
	                "a delay needs the use of /dev/net/tun");
	return tap;
}

static void *take_packets(void *context)
{
	const struct lane *lane = context;
	struct packet packet;
	ssize_t length;

	while ((length = read(lane->from, packet.bytes, sizeof(packet.bytes))) > 0) {
		packet.due = g_get_monotonic_time() + lane->delay / MICROSECOND;
		packet.length = (size_t)length;
		g_async_queue_push(lane->packets, g_memdup2(&packet, sizeof(packet)));
	}
	harness_require(false, "cannot read from a TAP device");
	return NULL;
}

static void *deliver_packets(void *context)
{
	const struct lane *lane = context;

	for (;;) {
		g_autofree struct packet *packet = g_async_queue_pop(lane->packets);
		gint64 wait = packet->due - g_get_monotonic_time();

		if (wait > 0)
			g_usleep((gulong)wait);
		harness_require(write(lane->to, packet->bytes, packet->length) > 0,
		                "cannot write to a TAP device");
	}
	return NULL;
}

static void start_lane(int from, int to, nanos delay)
{
	struct lane *lane = g_new(struct lane, 1);

	*lane = (struct lane){from, to, delay, g_async_queue_new()};
	g_thread_unref(g_thread_new("take", take_packets, lane));
	g_thread_unref(g_thread_new("deliver", deliver_packets, lane));
}

void delay_start(int first_tap, int second_tap, nanos delay)
{
	start_lane(first_tap, second_tap, delay);
	start_lane(second_tap, first_tap, delay);
}
