/* Counts the messages that a network sends within a period, and logs the updates among them. */
#pragma once

#include "lab/sim/network.h"

#include <stdio.h>

/* All zeros counts nothing. */
struct traffic_meter {
	nanos start;
	nanos end;
	nanos trace_offset; /* from the network's time to the trace's */
	FILE *log;          /* may be NULL */
	uint64_t updates;
	uint64_t control_messages;
};

struct network_hooks traffic_meter_hooks(struct traffic_meter *traffic);

#define TRAFFIC_LOG_HEADER "sent,arrived,from,to,item,value\n"
