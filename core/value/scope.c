#include "core/value/scope.h"

#include "common/text.h"
#include "core/value/pattern.h"

/* A compiled pattern takes 2 KiB or more, so a rule for a plain name or prefix has none. */
struct rule {
	struct span text;
	struct pattern *pattern;
	bool is_prefix;
};

struct scope {
	size_t count;
	size_t work;
	struct rule rules[];
};

static bool read_rule(struct rule *rule, struct span text, GError **error)
{
	struct pattern *pattern = pattern_new(text, error);

	if (!pattern)
		return false;
	size_t plain = pattern_prefix(text).length;

	*rule = (struct rule){.text = {text_copy(text), text.length},
	                      .is_prefix = plain + 1 == text.length && text.bytes[plain] == '*'};
	if (rule->is_prefix || plain == text.length)
		pattern_free(pattern);
	else
		rule->pattern = pattern;
	return true;
}

struct scope *scope_new(const struct span *patterns, size_t count, GError **error)
{
	enum { PLAIN_RULES_IN_A_UNIT = 4, COMPILED_RULE = 16 };
	struct scope *scope = g_rc_box_alloc0(sizeof(*scope) + count * sizeof(struct rule));

	for (; scope->count < count; scope->count++) {
		struct rule *rule = &scope->rules[scope->count];

		if (!read_rule(rule, patterns[scope->count], error)) {
			scope_unref(scope);
			return NULL;
		}
		scope->work += rule->pattern ? COMPILED_RULE : 1;
	}
	scope->work = scope->work / PLAIN_RULES_IN_A_UNIT + 1;
	return scope;
}

struct scope *scope_ref(struct scope *scope)
{
	return scope ? g_rc_box_acquire(scope) : NULL;
}

static void clear(gpointer data)
{
	struct scope *scope = data;

	for (size_t i = 0; i < scope->count; i++) {
		g_free((char *)scope->rules[i].text.bytes);
		pattern_free(scope->rules[i].pattern);
	}
}

void scope_unref(struct scope *scope)
{
	if (scope)
		g_rc_box_release_full(scope, clear);
}

static bool rule_matches(const struct rule *rule, struct span name)
{
	if (rule->pattern)
		return pattern_matches(rule->pattern, name);
	if (rule->is_prefix)
		return span_starts_with(name,
		                        (struct span){rule->text.bytes, rule->text.length - 1});
	return span_equals(name, rule->text);
}

bool scope_allows(const struct scope *scope, struct span name)
{
	for (size_t i = 0; scope && i < scope->count; i++)
		if (rule_matches(&scope->rules[i], name))
			return true;
	return !scope;
}

/*
 * The pattern's outline is tried as a name. Only a star matches a gap in an outline, and a star
 * would also match whatever took the gap's place.
 */
bool scope_contains(const struct scope *scope, struct span pattern)
{
	for (size_t i = 0; scope && i < scope->count; i++)
		if (span_equals(pattern, scope->rules[i].text))
			return true;
	struct pattern *compiled = pattern_new(pattern, NULL);
	bool is_contained = compiled && scope_allows(scope, span_of(pattern_outline(compiled)));

	pattern_free(compiled);
	return is_contained;
}

bool scope_knows_prefix(const struct scope *scope, const char *prefix)
{
	g_autofree char *outline = g_strdup_printf("%s%c", prefix, PATTERN_GAP);

	for (size_t i = 0; scope && i < scope->count; i++)
		if (span_starts_with(scope->rules[i].text, span_of(prefix)))
			return true;
	return scope_allows(scope, span_of(outline));
}

void scope_list_prefixes(const struct scope *scope, struct span pattern, GArray *prefixes)
{
	struct span asked = pattern_prefix(pattern);

	if (!scope)
		g_array_append_val(prefixes, asked);
	for (size_t i = 0; scope && i < scope->count; i++) {
		struct span allowed = pattern_prefix(scope->rules[i].text);

		if (span_starts_with(allowed, asked))
			g_array_append_val(prefixes, allowed);
		else if (span_starts_with(asked, allowed))
			g_array_append_val(prefixes, asked);
	}
}

bool scope_equals(const struct scope *a, const struct scope *b)
{
	if (!a || !b || a->count != b->count)
		return a == b;
	for (size_t i = 0; i < a->count; i++)
		if (!span_equals(a->rules[i].text, b->rules[i].text))
			return false;
	return true;
}

size_t scope_work(const struct scope *scope)
{
	return scope ? scope->work : 0;
}

bool scope_refuse(const char *verb, struct span name, GError **error)
{
	g_set_error(error, SCOPE_ERROR, SCOPE_FORBIDDEN, SCOPE_REFUSAL "%s %s", verb,
	            quote_span(name).text);
	return false;
}
