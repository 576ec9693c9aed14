#include "tests/standby/history.h"

void history_violate(struct history *history, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!history->violation)
		history->violation = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

struct exchange history_begin(struct history *history, unsigned item)
{
	struct exchange exchange = {item, .number = ++history->last_number};

	memcpy(exchange.known, history->known, sizeof(exchange.known));
	return exchange;
}

/*
 * This check catches a lost value. It also catches two leaders, as each lacks the other's writes.
 */
void history_acknowledge(struct history *history, const struct exchange *exchange)
{
	for (unsigned i = 0; exchange->has_read && i < HISTORY_ITEMS; i++) {
		int64_t read = exchange->read[i], known = exchange->known[i];

		if (read < known && !(read == NO_NUMBER && known <= history->may_be_lost))
			history_violate(history,
			                "write %ld found item %u at %ld, after %ld was known",
			                exchange->number, i, read, known);
	}
	history->known[exchange->item] = MAX(history->known[exchange->item], exchange->number);
	history->acknowledged++;
}

void history_deliver(struct history *history, unsigned item, int64_t number, int64_t *last)
{
	if (number == NO_NUMBER)
		return;
	if (number < *last)
		history_violate(history, "a reader of item %u went back from %ld to %ld", item,
		                *last, number);
	*last = number;
	history->known[item] = MAX(history->known[item], number);
}
