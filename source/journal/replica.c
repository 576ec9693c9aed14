#include "source/journal/replica.h"

#include "source/journal/hooks.h"
#include "source/journal/state.h"

uint64_t journal_identity(const struct journal *journal)
{
	return journal->identity;
}

bool journal_has_had_items(const struct journal *journal)
{
	return journal->last_id > 0;
}

uint64_t journal_lineage(const struct journal *journal)
{
	return journal->lineage;
}

void journal_set_lineage(struct journal *journal, uint64_t lineage)
{
	if (journal->lineage == lineage)
		return;
	journal->lineage = journal->open->lineage = lineage;
	journal->open->changes_lineage = true;
	journal->urgent_number = journal->open_number;
}

void journal_note_copied(struct source_item *item)
{
	if (item->entry.stored != STORED_VALUE)
		journal_finalize(item);
}

void journal_note_deletion(struct journal *journal, struct span name, nanos time)
{
	batch_add_deletion(journal->open, name, time);
	journal->urgent_number = journal->open_number;
}

uint64_t journal_urgent_batch(const struct journal *journal)
{
	return journal->urgent_number;
}

bool journal_has_committed(const struct journal *journal, uint64_t batch)
{
	return batch <= journal->committed_number;
}
