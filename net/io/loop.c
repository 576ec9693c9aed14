#include "net/io/loop.h"

#include <sys/resource.h>

nanos clock_nanos(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

struct event_base *precise_events_new(void)
{
	struct event_config *config = event_config_new();

	event_config_set_flag(config,
	                      EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
	struct event_base *events = event_base_new_with_config(config);

	event_config_free(config);
	return events;
}

void descriptors_raise_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
