#include "source/arrivals.h"

#include <glib.h>

struct arrival_page {
	TAILQ_ENTRY(arrival_page) in_order;
	unsigned readers;
	size_t size;
	char names[4000]; /* each ends in a NUL */
};

static struct arrival_page *add_page(struct arrivals *arrivals)
{
	struct arrival_page *page = g_new0(struct arrival_page, 1);

	TAILQ_INSERT_TAIL(arrivals, page, in_order);
	return page;
}

void arrivals_add(struct arrivals *arrivals, struct span name)
{
	if (TAILQ_EMPTY(arrivals))
		return;
	struct arrival_page *page = TAILQ_LAST(arrivals, arrivals);

	if (page->size + name.length >= sizeof(page->names))
		page = add_page(arrivals);
	memcpy(page->names + page->size, name.bytes, name.length);
	page->size += name.length + 1;
}

void arrivals_open(struct arrivals *arrivals, struct arrival_reader *reader)
{
	reader->page = TAILQ_EMPTY(arrivals) ? add_page(arrivals) : TAILQ_LAST(arrivals, arrivals);
	reader->page->readers++;
	reader->offset = reader->page->size;
}

void arrivals_close(struct arrivals *arrivals, struct arrival_reader *reader)
{
	reader->page->readers--;
	for (struct arrival_page *next, *page = TAILQ_FIRST(arrivals); page && page->readers == 0;
	     page = next) {
		next = TAILQ_NEXT(page, in_order);
		TAILQ_REMOVE(arrivals, page, in_order);
		g_free(page);
	}
}

struct span arrivals_peek(struct arrivals *arrivals, struct arrival_reader *reader)
{
	struct arrival_page *next = TAILQ_NEXT(reader->page, in_order);

	if (next && reader->offset == reader->page->size) {
		next->readers++;
		arrivals_close(arrivals, reader);
		*reader = (struct arrival_reader){next, 0};
	}
	return span_of(reader->offset < reader->page->size ? reader->page->names + reader->offset
	                                                   : "");
}
