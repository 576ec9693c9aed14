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
	uint64_t samples;            /* by which repositories estimate their own loss */
	uint64_t heartbeats;         /* all that lab/sim/upkeep.h includes */
	double estimated_heartbeats; /* what nodes without heartbeats would have sent */
	nanos estimated_for;         /* the part of the period that the estimate covers */
};

struct network_hooks traffic_meter_hooks(struct traffic_meter *traffic);
/* For nodes without heartbeats. Call it often, and at the end of the period. */
void traffic_meter_estimate_heartbeats(struct traffic_meter *traffic,
                                       const struct network *network);

#define TRAFFIC_LOG_HEADER "sent,arrived,from,to,item,value\n"
