/* What one trial is to do. The command line fills in most, and the case the rest. */
#pragma once

#include "lab/recording.h"

enum system { MOSQUITTO, NEARCAST };

struct plan {
	const char *label; /* "rates-64-nearcast", for messages and the names of logs */
	enum system system;
	const char *variant;
	const double *rates;  /* in kbit/s, ending with 0; the link starts at the first */
	gboolean starts_fast; /* the link has no limit until play begins */
	double seconds;
	int delay_ms;     /* one way */
	char *congestion; /* TCP's algorithm, or NULL for the kernel's default */

	const struct recording *trace;
	char **tolerances; /* for the trace's items, in turn */
	double speed;
	int scale; /* how many copies of the items */

	char *nearcast;
	int repositories; /* with 0, the reader itself is beyond the link */
	bool streams;     /* the reader takes Server-Sent Events */
	char *stale_after;
	char *source_options;
	char *repository_options;
	char *tls;  /* a file with a key and its certificate, or NULL */
	char *logs; /* a folder, or NULL */
};
