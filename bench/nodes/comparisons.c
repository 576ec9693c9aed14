/* What `make bench` measures. */
#include "bench/nodes/comparison.h"

#define SHAPE(subscriber_count, item_count, each, duration)                                       \
	.subscribers = (subscriber_count), .items = (item_count), .items_per_subscriber = (each), \
	.seconds = (duration)
#define INGEST SHAPE(1, 100, 100, 2)
#define FAN_OUT SHAPE(100, 100, 100, 2)
#define IDLE SHAPE(10000, 1000, 10, 0), .idle_seconds = 5
#define WIDE SHAPE(1000, 1000, 10, 2)
#define PACED SHAPE(1000, 100, 10, 3), .rate = 1000
#define TICKS(duration) SHAPE(1000, 0, 10, duration), .replays_trace = true, .tolerance = "0.05%"

/* The tolerances are so small that every update is due, as it is on the plain path. */
// clang-format off
#define PATHS(...) { \
	{"plain", .shape = {__VA_ARGS__}}, \
	{"absolute tolerance", .shape = {__VA_ARGS__, .tolerance = "0.001"}}, \
	{"percent tolerance", .shape = {__VA_ARGS__, .tolerance = "0.00001%"}}, \
	{"pattern", .shape = {__VA_ARGS__, .uses_pattern = true}}, \
	{"TLS", {.uses_tls = true}, {__VA_ARGS__}}, \
	{"a repository", {.hops = 1}, {__VA_ARGS__}}, \
	{"  source tagging", {.hops = 1, .tags_at_source = true}, {__VA_ARGS__}}, \
	{"  percent tolerance", {.hops = 1}, {__VA_ARGS__, .tolerance = "0.00001%"}}, \
	{"three hops", {.hops = 3}, {__VA_ARGS__}}, \
	{"  source tagging", {.hops = 3, .tags_at_source = true}, {__VA_ARGS__}}, \
}
#define STREAMS(...) { \
	{"RESP", .shape = {__VA_ARGS__}}, \
	{"Server-Sent Events", {.streams = true}, {__VA_ARGS__}}, \
	{"  fed by PUT", {.streams = true, .puts = true}, {__VA_ARGS__}}, \
	{"WebSocket", {.streams = true, .uses_websocket = true}, {__VA_ARGS__}}, \
}
#define BY_MQTT(...) { \
	{"RESP", .shape = {__VA_ARGS__}}, \
	{"MQTT", {.uses_mqtt = true}, {__VA_ARGS__}}, \
}
// clang-format on

const struct comparison comparisons[] = {
	{"ingest",
         "100 items to 1 subscriber",
         {DELIVERY_RATE, ARRIVED_PERCENT},
         {{"nearcast", .shape = {INGEST}}, {"nearcast by MQTT", {.uses_mqtt = true}, {INGEST}}}},
	{"fan-out",
         "100 items to each of 100 subscribers",
         {DELIVERY_RATE, ARRIVED_PERCENT},
         {{"nearcast", .shape = {FAN_OUT}}, {"nearcast by MQTT", {.uses_mqtt = true}, {FAN_OUT}}}},
	{"wide",
         "10 of 1,000 items to each of 1,000 subscribers",
         {DELIVERY_RATE, ARRIVED_PERCENT},
         {{"nearcast", .shape = {WIDE}}, {"nearcast by MQTT", {.uses_mqtt = true}, {WIDE}}}},
	{"paced",
         "1,000 updates a second; 10 of 100 items to each of 1,000 subscribers",
         {CPU_PERCENT, P99_LATENCY, ARRIVED_PERCENT},
         {{"nearcast", .shape = {PACED, .rounds = 9}}}},
	{"paced-100ms",
         "the same, where nearcast's subscribers ask for CLIENT PACE 100ms",
         {CPU_PERCENT, P99_LATENCY, ARRIVED_PERCENT},
         {{"nearcast", .shape = {PACED, .pace = "100ms"}}}},
	{"ticks",
         "a trace at full speed to 1,000 subscribers who need 0.05%",
         {UPDATE_CPU, UPDATE_BYTES, ARRIVED_PERCENT},
         {{"nearcast", .shape = {TICKS(3)}}}},
	/* A minute, since a few hundred rows may be much quieter than the whole trace. */
	{"ticks-paced",
         "the same at 100 updates a second",
         {UPDATE_CPU, UPDATE_BYTES, ARRIVED_PERCENT},
         {{"nearcast", .shape = {TICKS(60), .rate = 100}}}},
	{"idle",
         "10,000 subscribers with 10 of 1,000 items each",
         {SUBSCRIBER_MEMORY},
         {{"nearcast", .shape = {IDLE}}}},
	{"ingest-paths",
         "ingest by other paths, with the CPU of all nodes counted",
         {DELIVERY_RATE, ARRIVED_PERCENT},
         PATHS(INGEST)},
	{"fan-out-paths",
         "fan-out by other paths, with the CPU of all nodes counted",
         {DELIVERY_RATE, ARRIVED_PERCENT},
         PATHS(FAN_OUT)},
	{"store",
         "ingest without a store, and with one as in all other shapes",
         {DELIVERY_RATE, ARRIVED_PERCENT},
         {{"--data none", {.has_no_store = true}, {INGEST}}, {"a store", .shape = {INGEST}}}},
	{"standby",
         "ingest with a standby, which shares the clients' core; the CPU is the leader's",
         {WALL_RATE, DELIVERY_RATE, ARRIVED_PERCENT},
         {{"no --etcd", .shape = {INGEST}},
          {"a leader alone", {.replicas = 1}, {INGEST}},
          {"a standby", {.replicas = 2}, {INGEST}}}},
	{"stream-ingest", "ingest by HTTP", {DELIVERY_RATE, ARRIVED_PERCENT}, STREAMS(INGEST)},
	{"stream-fan-out", "fan-out by HTTP", {DELIVERY_RATE, ARRIVED_PERCENT}, STREAMS(FAN_OUT)},
	{"stream-wide", "wide by HTTP", {DELIVERY_RATE, ARRIVED_PERCENT}, STREAMS(WIDE)},
	{"stream-paced", "paced by HTTP", {CPU_PERCENT, P99_LATENCY}, STREAMS(PACED)},
	{"stream-idle", "idle by HTTP", {SUBSCRIBER_MEMORY}, STREAMS(IDLE)},
	{"mqtt-ingest", "ingest by MQTT", {DELIVERY_RATE, ARRIVED_PERCENT}, BY_MQTT(INGEST)},
	{"mqtt-fan-out", "fan-out by MQTT", {DELIVERY_RATE, ARRIVED_PERCENT}, BY_MQTT(FAN_OUT)},
	{"mqtt-wide", "wide by MQTT", {DELIVERY_RATE, ARRIVED_PERCENT}, BY_MQTT(WIDE)},
	{"mqtt-paced", "paced by MQTT", {CPU_PERCENT, P99_LATENCY}, BY_MQTT(PACED)},
	{"mqtt-ticks", "ticks by MQTT", {UPDATE_CPU, UPDATE_BYTES}, BY_MQTT(TICKS(3))},
	{"mqtt-idle", "idle by MQTT", {SUBSCRIBER_MEMORY}, BY_MQTT(IDLE)},
	{"tolerances",
         "one item whose updates are due to nobody",
         {UPDATE_CPU},
         {{"1 tolerance", .shape = {SHAPE(1, 1, 1, 2), .has_distinct_tolerances = true}},
          {"10,000 tolerances",
           .shape = {SHAPE(10000, 1, 1, 2), .has_distinct_tolerances = true}}}},
	{"items",
         "publishing new items, then updating them at random",
         {SETUP_CPU, SETUP_MEMORY, UPDATE_CPU},
         {{"100,000 items", .shape = {SHAPE(1, 100000, 100, 1)}},
          {"1,000,000 items", .shape = {SHAPE(1, 1000000, 100, 1)}}}},
	{"subscriptions",
         "subscribers with 1,000 of 10,000 items each",
         {SETUP_CPU, SETUP_MEMORY, DELIVERY_RATE},
         {{"100,000 subscriptions", .shape = {SHAPE(100, 10000, 1000, 1)}},
          {"1,000,000 subscriptions", .shape = {SHAPE(1000, 10000, 1000, 1)}},
          {"  at a repository", {.hops = 1}, {SHAPE(1000, 10000, 1000, 1)}}}},
	{"joins",
         "the source, as repositories that want 5 items join at once",
         {SETUP_CPU, SETUP_MEMORY, SETUP_TIME},
         {{"20 repositories", .shape = {.joining = 20}},
          {"200 repositories", .shape = {.joining = 200}}}},
	{0},
};
