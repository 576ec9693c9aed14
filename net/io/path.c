#include "net/io/path.h"

#include "base/address.h"

#include <linux/sockios.h>
/* The C library's tcp_info lacks the newer members, and its header clashes with this one. */
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

bool path_read(int socket, struct path_state *path)
{
	struct tcp_info info;
	socklen_t length = sizeof(info);
	int outstanding = 0;

	if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &length) != 0 ||
	    length < offsetof(struct tcp_info, tcpi_sndbuf_limited))
		return false;
	if ((info.tcpi_unacked > 0 || info.tcpi_notsent_bytes > 0) &&
	    ioctl(socket, SIOCOUTQ, &outstanding) != 0)
		return false;
	path->acknowledged = info.tcpi_bytes_acked;
	path->written = path->acknowledged + (uint64_t)outstanding;
	path->shortest_round_trip =
		info.tcpi_min_rtt == UINT32_MAX ? 0 : info.tcpi_min_rtt * MICROSECOND;
	path->segment_size = info.tcpi_snd_mss;
	path->unsent = info.tcpi_notsent_bytes;
	path->reader_stalls = info.tcpi_rwnd_limited;
	return true;
}

bool path_is_loopback(int socket)
{
	struct address address = address_of_socket(socket);

	return address_is_loopback(&address);
}
