#include "source/standby/roster.h"

#include <inttypes.h>

enum { HEADING_WORDS = 10, REPLICA_WORDS = 3 };

bool replica_name_set_address(struct replica_name *name, struct span address)
{
	if (address.length == 0 || address.length >= sizeof(name->address.text))
		return false;
	for (size_t i = 0; i < address.length; i++)
		if (!g_ascii_isgraph(address.bytes[i]))
			return false;
	*(char *)mempcpy(name->address.text, address.bytes, address.length) = '\0';
	return true;
}

bool roster_has(const struct roster *roster, uint64_t identity)
{
	for (unsigned i = 0; i < roster->count; i++)
		if (roster->replicas[i].identity == identity)
			return true;
	return false;
}

char *roster_format(const struct roster *roster)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text,
	                "lineage %" PRIu64 " epoch %" PRIu64 " run %" PRIu64 " edition %" PRIu64
	                " secret %" PRIu64,
	                roster->lineage, roster->epoch, roster->run, roster->edition,
	                roster->secret);
	for (const struct replica_name *each = roster->replicas;
	     each < roster->replicas + roster->count; each++)
		g_string_append_printf(text, "\n%s %s %" PRIu64, each->address.text,
		                       each->has_store ? "store" : "memory", each->identity);
	return g_string_free(text, FALSE);
}

static uint64_t number_in(const char *word)
{
	return g_ascii_strtoull(word, NULL, 10);
}

static void read_words(struct roster *roster, char **words)
{
	*roster = (struct roster){.lineage = number_in(words[1]),
	                          .epoch = number_in(words[3]),
	                          .run = number_in(words[5]),
	                          .edition = number_in(words[7]),
	                          .secret = number_in(words[9])};
	words += HEADING_WORDS;
	for (; g_strv_length(words) >= REPLICA_WORDS && roster->count < MAX_REPLICAS;
	     words += REPLICA_WORDS) {
		struct replica_name *replica = &roster->replicas[roster->count++];

		g_strlcpy(replica->address.text, words[0], sizeof(replica->address.text));
		replica->has_store = !strcmp(words[1], "store");
		replica->identity = number_in(words[2]);
	}
}

/* The text is valid if formatting what was read of it gives the same text again. */
bool roster_parse(struct roster *roster, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);

	*roster = (struct roster){0};
	if (g_strv_length(words) >= HEADING_WORDS)
		read_words(roster, words);
	g_autofree char *again = roster_format(roster);

	if (roster->count > 0 && roster->lineage && roster->epoch && !strcmp(text, again))
		return true;
	return error_set(error, "the source's key holds no roster that nearcast wrote");
}
