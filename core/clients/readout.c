#include "core/clients/readout.h"

#include "common/text.h"
#include "core/clients/psubscription.h"
#include "core/value/tuple.h"

struct question {
	enum channel_kind kind;
	struct span text;
	struct channel *channel; /* once it is subscribed to */
};

struct readout {
	struct subscriber subscriber;
	size_t limit;
	GArray *questions;
	guint subscribed;
	guint answered;
	size_t counted;         /* the subscriptions of those that are answered */
	struct table_walk walk; /* over the matches of the next */
	GPtrArray *matches;     /* what one step of that has found */
	GTree *values;          /* by their items' names */
	GError *failure;
};

/* The subscriptions only state the demand. Values are read from the items. */
static bool deliver(G_GNUC_UNUSED struct subscriber *subscriber,
                    G_GNUC_UNUSED const struct delivery *delivery)
{
	return true;
}

static void evict(struct subscriber *subscriber, G_GNUC_UNUSED const struct channel *pattern,
                  const GError *error)
{
	struct readout *readout = (struct readout *)subscriber;

	if (!readout->failure)
		readout->failure = g_error_copy(error);
}

static int compare_names(gconstpointer first, gconstpointer second, G_GNUC_UNUSED gpointer unused)
{
	return strcmp(first, second);
}

static void value_free(gpointer value)
{
	value_clear(value);
	g_free(value);
}

struct readout *readout_new(struct node *node, struct allowance *allowance, size_t limit)
{
	static const struct subscriber_kind kind = {deliver, .evict = evict,
	                                            .hears_of_absence = true};
	struct readout *readout = g_new(struct readout, 1);

	*readout = (struct readout){
		.limit = limit,
		.questions = g_array_new(false, false, sizeof(struct question)),
		.matches = g_ptr_array_new(),
		.values = g_tree_new_full(compare_names, NULL, g_free, value_free),
	};
	subscriber_init(&readout->subscriber, node, &kind);
	subscriber_set_allowance(&readout->subscriber, allowance);
	return readout;
}

static void release(struct subscriber *subscriber)
{
	struct readout *readout = (struct readout *)subscriber;

	g_array_unref(readout->questions);
	g_ptr_array_unref(readout->matches);
	g_tree_unref(readout->values);
	g_clear_error(&readout->failure);
	g_free(readout);
}

void readout_free(struct readout *readout)
{
	subscriber_retire(&readout->subscriber, release);
}

void readout_ask(struct readout *readout, enum channel_kind kind, struct span text)
{
	g_array_append_vals(readout->questions, &(struct question){kind, text, NULL}, 1);
}

static struct question *question_at(const struct readout *readout, guint index)
{
	return &g_array_index(readout->questions, struct question, index);
}

static enum readout_step subscribe(struct subscriber *subscriber, struct question *question,
                                   GError **error)
{
	question->channel = subscriber_open(subscriber, question->kind, question->text, error);
	if (!question->channel)
		return READOUT_FAILED;
	subscriber_add(subscriber, question->channel);
	subscriber_close(subscriber, question->channel);
	return READOUT_GOES_ON;
}

/* Of two channels for one item, the one that cannot be vouched for decides. */
static void note(struct readout *readout, struct span name, const struct value *value)
{
	char *key = text_copy(name);
	struct value *kept = g_tree_lookup(readout->values, key);

	if (kept) {
		if (value_has_numbers(kept))
			value_assign(kept, value);
		g_free(key);
	} else {
		kept = g_memdup2(value, sizeof(*value));
		value_keep(kept);
		g_tree_insert(readout->values, key, kept);
	}
}

/* Notes the subscription's value. Returns false if the readout must wait for it. */
static bool look_at(struct readout *readout, const struct subscription *subscription, bool may_wait)
{
	struct item *item = subscription->item;
	const struct value *value = &item->reading.value;

	work_charge(&item->node->work, WORK_STEP);
	item_refresh(item);
	if (may_wait &&
	    (subscription->state == SUBSCRIPTION_DOUBTED || subscription->copy == COPY_NONE))
		return false;
	bool is_vouched = subscription->state == SUBSCRIPTION_CONTENT;

	/* A match that has been deleted is a match no more. */
	if (!is_vouched || value->kind != VALUE_ABSENT || !subscription->channel->watch)
		note(readout, item->name,
		     is_vouched && value_has_numbers(value) ? value : &value_nan);
	return true;
}

static enum readout_step end_question(struct readout *readout, size_t subscriptions)
{
	readout->answered++;
	readout->counted += subscriptions;
	readout->walk = (struct table_walk){0};
	return READOUT_GOES_ON;
}

/* Matches may end during a wait, so none is kept, and the walk takes the same step again. */
static enum readout_step look_at_matches(struct readout *readout,
                                         const struct psubscription *psubscription, bool may_wait)
{
	struct table_walk walk = readout->walk;

	if (!table_step(&psubscription->subscriptions, &walk, readout->matches))
		return end_question(readout, psubscription->subscriptions.count);
	for (guint i = 0; i < readout->matches->len; i++)
		if (!look_at(readout, readout->matches->pdata[i], may_wait))
			return READOUT_WAITS;
	readout->walk = walk;
	return READOUT_GOES_ON;
}

static enum readout_step look_at_pattern(struct readout *readout,
                                         const struct psubscription *psubscription, bool may_wait,
                                         GError **error)
{
	struct span pattern = channel_name(psubscription->channel);

	if (readout->counted + psubscription->subscriptions.count > readout->limit) {
		error_set(error,
		          "%s takes this past the limit of %zu items; ask for fewer at a time",
		          quote_span(pattern).text, readout->limit);
		return READOUT_FAILED;
	}
	enum matching matching = psubscription_matching(psubscription);

	if (matching == MATCHING_UNDER_WAY && may_wait)
		return READOUT_WAITS;
	if (matching != MATCHING_WHOLE)
		note(readout, pattern, &value_nan);
	return look_at_matches(readout, psubscription, may_wait);
}

enum readout_step readout_advance(struct readout *readout, bool may_wait, GError **error)
{
	struct subscriber *subscriber = &readout->subscriber;

	work_charge(&subscriber->node->work, WORK_STEP);
	if (readout->failure) {
		g_propagate_error(error, g_error_copy(readout->failure));
		return READOUT_FAILED;
	}
	if (readout->subscribed < readout->questions->len)
		return subscribe(subscriber, question_at(readout, readout->subscribed++), error);
	if (readout->answered == readout->questions->len)
		return READOUT_DONE;
	const struct channel *channel = question_at(readout, readout->answered)->channel;
	const void *entry = subscriber_entry(subscriber, channel);

	if (channel->watch)
		return look_at_pattern(readout, entry, may_wait, error);
	return look_at(readout, entry, may_wait) ? end_question(readout, 1) : READOUT_WAITS;
}

bool readout_take(struct readout *readout, readout_reader *read, void *context)
{
	GTreeNode *first = g_tree_node_first(readout->values);

	if (!first)
		return false;
	work_charge(&readout->subscriber.node->work, WORK_STEP);
	read(context, span_of(g_tree_node_key(first)), g_tree_node_value(first));
	g_tree_remove(readout->values, g_tree_node_key(first));
	return true;
}
