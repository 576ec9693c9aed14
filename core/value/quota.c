#include "core/value/quota.h"

/* Each is a small part of what a node allows to all its clients together. */
const struct quota default_quota = {{
	[RESOURCE_SUBSCRIPTIONS] = 100000,
	[RESOURCE_NAMES] = 20000,
	[RESOURCE_PATTERNS] = 100,
	[RESOURCE_EXPRESSIONS] = 1000,
	[RESOURCE_OPERANDS] = 50000,
	[RESOURCE_SAMPLES] = 400000,
	[RESOURCE_CONNECTIONS] = 10000,
	[RESOURCE_ITEMS] = 100000,
}};

const struct quota one_subscription = {{[RESOURCE_SUBSCRIPTIONS] = 1}};

static const struct {
	const char *name;
	const char *meaning;
} resources[RESOURCES] = {
	[RESOURCE_SUBSCRIPTIONS] = {"subscriptions", ", with each match of a pattern as one"},
	[RESOURCE_NAMES] = {"names", " of single items, those in expressions included"},
	[RESOURCE_PATTERNS] = {"patterns", ", of which a wide one counts several times"},
	[RESOURCE_EXPRESSIONS] = {"expressions", ""},
	[RESOURCE_OPERANDS] = {"operands", " in its expressions"},
	[RESOURCE_SAMPLES] = {"samples", " in its windows, with each second as one"},
	[RESOURCE_CONNECTIONS] = {"connections", ""},
	[RESOURCE_ITEMS] = {"items", ""},
};

const char *resource_name(enum resource resource)
{
	return resources[resource].name;
}

bool resource_parse(enum resource *resource, const char *name, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (*resource = 0; *resource < RESOURCES; ++*resource) {
		if (!strcmp(name, resources[*resource].name))
			return true;
		g_string_append_printf(names, "%s%s", *resource ? ", " : "",
		                       resources[*resource].name);
	}
	return error_set(error, "%s is not a limit; those are %s", quote(name).text, names->str);
}

void quota_count(struct quota *quota, enum resource resource, uint64_t amount)
{
	quota->of[resource] += (uint32_t)MIN(amount, UINT32_MAX - quota->of[resource]);
}

bool quota_check(const struct quota *used, const struct quota *cost, const struct quota *limits,
                 const char *whose, GError **error)
{
	for (enum resource each = 0; each < RESOURCES; each++) {
		if (!cost->of[each] ||
		    (uint64_t)used->of[each] + cost->of[each] <= limits->of[each])
			continue;
		g_set_error(error, SCOPE_ERROR, SCOPE_OVER_LIMIT,
		            "this token has a limit of %u %s%s, %s", limits->of[each],
		            resources[each].name, resources[each].meaning, whose);
		return false;
	}
	return true;
}

void quota_take(struct quota *used, const struct quota *cost)
{
	for (enum resource each = 0; each < RESOURCES; each++)
		used->of[each] += cost->of[each];
}

void quota_give_back(struct quota *used, const struct quota *cost)
{
	for (enum resource each = 0; each < RESOURCES; each++)
		used->of[each] -= cost->of[each];
}
