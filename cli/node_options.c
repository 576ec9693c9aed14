#include "cli/node_options.h"

#include "core/protocol/limits.h"

/* Choices are listed in the order of their enums. */
const struct command_option node_option_list[] = {
	{.name = "degree",
         .argument = "N",
         .fallback = "128",
         .help = "the most repositories that a node feeds, in the overlay of each source",
         .heading = "Links between nodes"},
	{.name = "queue",
         .argument = "weighted|fifo|in-place|linecutting",
         .fallback = "weighted",
         .help = "the order in which waiting updates go to dependents",
         .is_experiment = true},
	{.name = "bandwidth",
         .argument = "RATE",
         .help = "the most that a node sends to other nodes, like 64kbit (by default, it "
                 "measures what its links carry)"},
	{.name = "stale-after",
         .argument = "DURATION",
         .help = "make a value NaN once it has been cut off from its source, or from the "
                 "publisher that holds it, for this long (default 2s; a repository takes its "
                 "source's)"},
	{0},
};

const struct command_option overlay_option_list[] = {
	{.name = "tagging",
         .argument = "repository|source",
         .fallback = "repository",
         .help = "who decides which repositories need an update",
         .is_experiment = true},
	{.name = "layout",
         .argument = "items|levels",
         .fallback = "items",
         .help = "a tree for each item, or levels of whole repositories",
         .is_experiment = true},
	{.name = "cooperation",
         .argument = "controlled|full",
         .fallback = "controlled",
         .help = "use as much of the degree as the delays justify, or all of it",
         .is_experiment = true},
	{.name = "query-plans",
         .argument = "top-down|bottom-up|none",
         .fallback = "top-down",
         .help = "how to find the nodes that combine expressions over several sources",
         .is_experiment = true},
	{.name = "largest-cluster",
         .argument = "N",
         .fallback = "32",
         .help = "the most nodes in one cluster, in the hierarchy that --query-plans searches",
         .is_experiment = true},
	{0},
};

static nanos read_stale_after(const struct arguments *arguments)
{
	if (!arguments_given(arguments, "stale-after"))
		return 0;
	nanos stale_after = arguments_duration(arguments, "stale-after");

	if (stale_after <= 0)
		arguments_reject(arguments, "--stale-after must be longer than 0s");
	return stale_after;
}

struct node_options node_options_read(const struct arguments *arguments)
{
	return (struct node_options){
		.degree = (unsigned)arguments_integer(arguments, "degree", 0, MAX_DEGREE),
		.queue = (enum queue_order)arguments_choice(arguments, "queue"),
		.stale_after = read_stale_after(arguments),
		.bandwidth = arguments_rate(arguments, "bandwidth"),
	};
}

struct source_options source_options_read(const struct arguments *arguments)
{
	return (struct source_options){
		.node = node_options_read(arguments),
		.layout.kind = (enum layout_kind)arguments_choice(arguments, "layout"),
		.layout.cooperation = (enum cooperation)arguments_choice(arguments, "cooperation"),
		.tagging = (enum tagging)arguments_choice(arguments, "tagging"),
		.query_search = (enum search_order)arguments_choice(arguments, "query-plans"),
		.cluster_limit =
			(unsigned)arguments_integer(arguments, "largest-cluster",
	                                            SMALLEST_CLUSTER_LIMIT, LARGEST_CLUSTER_LIMIT),
	};
}
