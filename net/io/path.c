#include "net/io/path.h"

#include "base/address.h"
#include "common/span_table.h"
#include "common/table.h"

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

uint32_t path_peer_hash(int socket)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} peer = {.v6 = {0}};
	const struct in6_addr *v6 = &peer.v6.sin6_addr;

	getpeername(socket, &peer.any, &(socklen_t){sizeof(peer)});
	if (peer.any.sa_family == AF_INET)
		return table_hash_number(peer.v4.sin_addr.s_addr);
	return span_hash((struct span){(const char *)v6,
	                               IN6_IS_ADDR_V4MAPPED(v6) ? sizeof(*v6) : sizeof(*v6) / 2});
}
