#include "cli/experiment_options.h"

const struct command_option experiment_option_list[] = {
	{"send-cost", "DURATION", "0s", .help = "make each update to a dependent take this long",
         .is_experiment = true},
	{"uplink", "RATE", NULL,
         .help = "make packets to other nodes queue for a line of this rate",
         .is_experiment = true},
	{"delays", "FILE", NULL,
         .help = "delay links as this CSV file says, in the columns from,to,ms",
         .is_experiment = true},
	{"mirror", NULL, NULL, .help = "give clients every value that reaches the node",
         .is_experiment = true},
	{0},
};

static nanos delay_between(void *scenario_data, const char *from, const char *to)
{
	const struct scenario *delays = scenario_data;
	unsigned a, b;

	if (!scenario_find(delays, from, &a) || !scenario_find(delays, to, &b))
		return 0;
	return scenario_delay(delays, a, b);
}

bool experiment_options_apply(const struct arguments *arguments, struct server *server,
                              struct scenario **delays, GError **error)
{
	const char *path = arguments_text(arguments, "delays");

	server->mirrors = arguments_given(arguments, "mirror");
	server->imposed.send_cost = arguments_duration(arguments, "send-cost");
	server->imposed.uplink.rate = arguments_rate(arguments, "uplink");
	if (!path)
		return true;
	server->imposed.delay = delay_between;
	server->imposed.context = *delays = scenario_read_delays(path, error);
	return *delays;
}
