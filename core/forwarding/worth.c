#include "core/forwarding/worth.h"

#include "core/forwarding/overload.h"

/* A feed with so many copies at stake gets half of the longest head start. */
static const double middling_stake = 4;
/* An error of so many mean tolerances puts half of the copies at stake. */
static const double middling_error = 1.5;

/* About how many copies are outside their tolerances until the feed is served. */
static double copies_at_stake(const struct feed *feed)
{
	double error = feed_error(feed);
	double tolerance = feed->asked.terms.tolerance > 0 ? feed->asked.terms.tolerance
	                                                   : fixed_to_double(feed->asked.radius);
	double excess = error == 0 ? 0 : middling_error * tolerance / error;

	return feed->asked.terms.weight / (1 + excess * excess);
}

/* A send is worth less if the next change will soon undo it. */
static double worth_of(const struct feed *feed)
{
	double middling = (double)overload_limit(feed->item->node);
	double lasts = (double)feed->wait.slowness + middling / 16;

	/* Every copy that depends on a doubted or new feed is NaN, or soon will be. */
	if (feed->told.is_doubted || !feed->told.is_started)
		return feed->asked.terms.weight;
	return copies_at_stake(feed) * lasts / (lasts + middling);
}

/* A feed gets a head start on those that are worth less. It is capped, so that none starves. */
nanos worth_rank(const struct feed *feed)
{
	double worth = worth_of(feed);

	return feed->wait.since -
	       (nanos)(overload_longest_delay(feed) * worth / (worth + middling_stake));
}

/* Nobody is owed a top-up, so its age does not count. */
nanos worth_top_up_rank(const struct feed *feed)
{
	return -(nanos)(SECOND * MIN(copies_at_stake(feed), G_MAXINT));
}
