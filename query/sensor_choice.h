/*
 * Picks the sensors to fuse, after Peng and Candan, "Data-quality Guided Load Shedding for
 * Expensive In-Network Data Processing". Qualities are independent normal distributions, and a
 * score is one with no variance.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct sensor_quality {
	unsigned sensor; /* below 64 */
	double mean;
	double variance;
};

struct sensor_criteria {
	unsigned keep;
	bool by_minimum; /* merged quality is the least of those kept, rather than their average */
	bool has_target;
	double target;
};

struct sensor_choice {
	uint64_t kept;     /* a bit for each sensor */
	double confidence; /* that the merged quality meets the target */
	unsigned compared; /* how many combinations were compared */
};

/*
 * Keeps the sensors most likely to meet the target together. Of equals, it keeps those with the
 * highest means.
 */
struct sensor_choice sensors_choose(const struct sensor_criteria *criteria,
                                    const struct sensor_quality *qualities, unsigned count);
