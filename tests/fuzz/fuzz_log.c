/* What a standby reads: its leader's log and topology, and the roster in etcd. */
#include "federation/federation.h"
#include "source/standby/playback.h"
#include "source/standby/roster.h"
#include "source/succession.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct source *start_source(void)
{
	struct node *node =
		node_new(&(struct node_options){.degree = 2}, &(struct node_host){.id = 1});
	struct source *source =
		source_new(node, &(struct source_options){.epoch = 1, .address = "a"});
	struct federation *federation =
		federation_new(node, source, &(struct federation_options){.address = "a"});

	node_set_time(node, SECOND, SECOND);
	federation_claim(federation, NULL);
	source_expire_after(source, span_of("E*"), SECOND, NULL);
	source_define(source, span_of("D"), span_of("=avg(X,2s)+sum(\"*\")"), NULL);
	federation_want(federation, span_of("*"), NULL);
	return source;
}

/* The input is segments, each after its length, and then a topology. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct source *source = start_source();
	struct playback *playback = playback_new(source);
	struct span rest = {(const char *)data, size};
	g_autofree char *text = g_strndup(rest.bytes, size);

	roster_parse(&(struct roster){0}, text ? text : "", NULL);
	source->is_passive = true;
	playback_start_copy(playback);
	for (size_t length; rest.length > 0 && (length = (uint8_t)*rest.bytes) < rest.length;
	     rest = span_after(rest, 1 + length)) {
		if (length == 0) {
			playback_delete_the_rest(playback);
			playback_end_copy(playback);
		}
		playback_segment(playback, (struct span){rest.bytes + 1, length}, SECOND, NULL);
		node_run_timers(source->node);
	}
	playback_end_copy(playback);
	playback_free(playback);
	succession_begin(source, rest);
	source->is_passive = false;
	for (nanos now = SECOND; now < 8 * SECOND; now += SECOND) {
		node_set_time(source->node, now, now);
		node_run_timers(source->node);
	}
	node_free(source->node);
	return 0;
}
