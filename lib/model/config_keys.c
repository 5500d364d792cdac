/* SPDX-License-Identifier: MIT */
#include "lib/model/config_keys.h"

#include <ctype.h>
#include <limits.h>
#include <net/if.h>
#include <strings.h>

#include "lib/base/hosts.h"
#include "lib/base/number.h"
#include "lib/model/names.h"
#include "lib/model/ucx_tls.h"

enum {
	PATTERN_LENGTH_MAX = 128,
	PATTERNS_MAX = 1024,
	SECONDS_MAX = 3600,
	COUNT_MAX = 1000000
};

const char *const device_mode_words[] = { "auto", "cpu", "all", "none", "library", NULL };

struct config config_defaults(void)
{
#define AS_DEFAULT(name, type, member, form, ...) .member = __VA_ARGS__,
	return (struct config){ KEY_TABLE(AS_DEFAULT) };
}

static bool is_word(const char *value, const char *word)
{
	return strcasecmp(value, word) == 0;
}

static const char *find_word(struct arena *arena, const char *value, const char *const *words,
			     int *index)
{
	struct text all = { 0 };

	for (int i = 0; words[i]; i++) {
		if (is_word(value, words[i])) {
			*index = i;
			return NULL;
		}
	}
	for (int i = 0; words[i]; i++)
		text_add_item(arena, &all, ", ", words[i]);

	/* The nearest to "false" is "yes". */
	const char *nearest = text_nearest(value, words);
	return text_resembles(value, nearest)
		       ? text_format(arena, "did you mean %s? It takes one of: %s", nearest, all.at)
		       : text_format(arena, "it takes one of: %s", all.at);
}

const char *config_parse_stacks(struct arena *arena, const char *value, unsigned *stacks)
{
#define AS_WORD(NAME, word, variables) #word,
	static const char *const stack_words[] = { STACK_TABLE(AS_WORD, ) NULL };
	struct strings names = text_list(arena, value);
	int index = 0;

	*stacks = 0;
	if (!names.count)
		return "name at least one of:" STACK_WORDS;
	if (is_word(value, "none"))
		return NULL;
	FOR_EACH (name, &names) {
		const char *problem = find_word(arena, *name, stack_words, &index);

		if (problem)
			return problem;
		*stacks |= 1U << index;
	}
	return NULL;
}

static const char long_number_remedy[] =
	"brackets are shell wildcards, and stand for one character: write mlx5_[0-9],mlx5_1[01]";

/* To the shell, [0-11] is 0 or 1. */
static bool has_long_range(const char *pattern)
{
	for (const char *at = strchr(pattern, '['); at && *at; at++) {
		if (*at == ']' && !(at = strchr(at, '[')))
			break;
		if (*at == '-' && isdigit((unsigned char)at[1]) && isdigit((unsigned char)at[2]) &&
		    at[3] != '-')
			return true;
	}
	return false;
}

const char *config_parse_patterns(struct arena *arena, const char *value, struct strings *patterns)
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				      "0123456789_-+.:,*?[]!^";

	*patterns = text_list(arena, value);
	if (!patterns->count || patterns->count > PATTERNS_MAX)
		return "give 1 to 1024 entries, with commas between";
	FOR_EACH (pattern, patterns) {
		const char *bracket = strrchr(*pattern, '[');

		if ((*pattern)[strspn(*pattern, allowed)] ||
		    strlen(*pattern) > PATTERN_LENGTH_MAX || strchr("^!", **pattern))
			return "give names or shell wildcards of up to 128 plain characters, with "
			       "commas between";
		if (bracket && !strchr(bracket, ']'))
			return "close the bracket";
		if (has_long_range(*pattern))
			return long_number_remedy;
	}
	return NULL;
}

/* Each form of value has a function that fills in the field, or returns the remedy. */
struct setting {
	struct arena *arena;
	const char *value;
	void *field;
	const char **warning; /* for a likely mistake that is accepted anyway */
};

static const char *set_device_mode(const struct setting *s)
{
	return find_word(s->arena, s->value, device_mode_words, s->field);
}

/* The words are in the order of their enum. */
#define KEYWORD_FORM(form, ...)                                                                    \
	static const char *set_##form(const struct setting *s)                                     \
	{                                                                                          \
		return find_word(s->arena, s->value, (const char *const[]){ __VA_ARGS__, NULL },   \
				 s->field);                                                        \
	}

KEYWORD_FORM(link_layer, "InfiniBand", "Ethernet")
KEYWORD_FORM(no_yes, "no", "yes")
KEYWORD_FORM(memlock, "raise", "force", "warn", "fail", "off")
KEYWORD_FORM(action, "drain", "report")
KEYWORD_FORM(fail_jobs, "multinode", "all", "none")

/* "all," is the keyword too, and no device. */
static bool is_only(const struct setting *s, const char *keyword)
{
	return is_word(text_tidy_list(s->arena, s->value), keyword);
}

static bool is_none(const struct setting *s)
{
	return is_only(s, "none");
}

static const char port_remedy[] = "give devices, ports, interfaces or PCI addresses, such as "
				  "mlx5_0,mlx5_1:1, with no brackets around them";

/* Returns how many entries can name no port. *any_plain tells of one that has no wildcard. */
static size_t warn_of_useless_entries(const struct setting *s, bool *any_plain)
{
	size_t useless = 0;

	FOR_EACH (entry, (const struct strings *)s->field) {
		if (!pattern_can_name_port(*entry)) {
			*s->warning = port_remedy;
			*any_plain |= !pattern_has_wildcard(*entry);
			useless++;
		} else if (pattern_lists_long_numbers(*entry)) {
			*s->warning = long_number_remedy;
		}
	}
	return useless;
}

/* An empty list stands for the default, which is "all". */
static const char *set_wanted(const struct setting *s)
{
	struct strings *entries = s->field;
	bool any_plain = false;

	*entries = (struct strings){ 0 };
	if (is_none(s) || is_only(s, "auto") || is_only(s, "cpu"))
		return "give all, or a list; auto, cpu and none are for DefaultDevices";
	if (is_only(s, "all"))
		return NULL;

	const char *problem = config_parse_patterns(s->arena, s->value, entries);
	if (problem)
		return problem;
	/*
	 * A list that names nothing would switch every check off. One bad plain entry would drain
	 * every node.
	 */
	return warn_of_useless_entries(s, &any_plain) == entries->count || any_plain ? port_remedy
										     : NULL;
}

static const char *set_patterns(const struct setting *s)
{
	struct strings *entries = s->field;

	*entries = (struct strings){ 0 };
	if (is_none(s))
		return NULL;

	const char *problem =
		config_parse_patterns(s->arena, is_only(s, "all") ? "*" : s->value, entries);
	FOR_EACH (entry, entries)
		if (pattern_is_bracketed(*entry))
			*s->warning = "write the list with no brackets around it";
	return problem;
}

static const char *set_unwanted(const struct setting *s)
{
	const char *problem = set_patterns(s);

	if (!problem)
		warn_of_useless_entries(s, &(bool){ false });
	return problem;
}

static const char *set_stacks(const struct setting *s)
{
	return config_parse_stacks(s->arena, s->value, s->field);
}

static const char one_device_remedy[] =
	"give one device, port, interface or PCI address after each @, as in "
	"port-down@mlx5_4,port-down@mlx5_10";

static const char *check_device(const struct setting *s, const char *device)
{
	struct strings patterns;

	if (!*device || config_parse_patterns(s->arena, device, &patterns) ||
	    !pattern_can_name_port(device))
		return one_device_remedy;
	if (pattern_lists_long_numbers(device))
		*s->warning = long_number_remedy;
	return NULL;
}

static const char *set_findings(const struct setting *s)
{
	struct strings given = text_list(s->arena, is_none(s) ? "" : s->value), known = { 0 };
	struct finding_patterns *patterns = s->field;
	int index = 0;

	for (enum finding_id id = FINDING_NONE; id < FINDING_COUNT; id++)
		if (finding_kinds[id].traits & ABOUT_HEALTH)
			PUSH(s->arena, &known, finding_name(id));
	PUSH(s->arena, &known, NULL);
	*patterns = (struct finding_patterns){ 0 };
	FOR_EACH (entry, &given) {
		const char *at = strchr(*entry, '@'), *device = at ? at + 1 : NULL;
		const char *id = text_slice(s->arena, *entry, strcspn(*entry, "@"));
		const char *problem = find_word(s->arena, id, known.at, &index);

		/* In port-down@mlx5_1,mlx5_7 the second device reads as a finding. */
		if (problem && patterns->count && strchr(entry[-1], '@') && !at &&
		    strpbrk(id, "0123456789"))
			return one_device_remedy;
		if (problem || (device && (problem = check_device(s, device))))
			return problem;

		struct finding_pattern pattern = { finding_named(known.at[index]), device };
		enum subject_kind kind = finding_kinds[pattern.id].subject;
		if (device && (kind == SUBJECT_NODE || kind == SUBJECT_SETTING))
			return text_format(s->arena, "%s is not about a device; leave out the @",
					   id);
		PUSH(s->arena, patterns, pattern);
	}
	return NULL;
}

static const char *set_transports(const struct setting *s)
{
	bool none = is_none(s);

	*(const char **)s->field = none ? NULL : s->value;
	if (none || (ucx_tls_is_well_formed(s->value) && ucx_tls_parse(s->arena, s->value).rdma))
		return NULL;
	return "give a UCX_TLS list in lower case that allows RDMA, such as ^tcp, or none";
}

static const char *set_size(const struct setting *s)
{
	return number_parse_size(s->value, s->field)
		       ? "give a size such as 512M or 1G, or unlimited"
		       : NULL;
}

static const char *set_size_or_never(const struct setting *s)
{
	*(uint64_t *)s->field = UINT64_MAX;
	if (is_word(s->value, "never"))
		return NULL;
	/* A bare 64 is surely not meant as bytes. */
	return set_size(s) || *(uint64_t *)s->field < 1 << 20
		       ? "give a size of 1M or more, such as 64M or 1G, or never"
		       : NULL;
}

static const char *set_hosts(const struct setting *s)
{
	static const char *const no_hosts[] = { "yes", "no",   "true", "false",	 "on",
						"off", "auto", "none", ALL_HOSTS };
	struct strings names = text_list(s->arena, s->value);

	FOR_EACH (name, &names)
		for (size_t i = 0; i < LENGTH(no_hosts); i++)
			if (is_word(*name, no_hosts[i]) && !is_none(s) && !is_only(s, ALL_HOSTS))
				return "give a host list such as gpu[01-16], or only all, or only "
				       "none";
	*(const char **)s->field = is_none(s) ? NULL : is_only(s, ALL_HOSTS) ? ALL_HOSTS : s->value;
	return hosts_problem(s->value);
}

static const char *set_count(const struct setting *s)
{
	return number_parse_int(s->value, COUNT_MAX, s->field)
		       ? "give a whole number from 0 to 1000000, with no unit"
		       : NULL;
}

static const char *set_decimal(const struct setting *s)
{
	const char *at = s->value;

	return number_scan_decimal(&at, s->field) || *at
		       ? "give a number such as 200 or 2.5, with no sign and no unit"
		       : NULL;
}

static const char *set_grace_time(const struct setting *s)
{
	return set_decimal(s) || *(double *)s->field > SECONDS_MAX
		       ? "give seconds from 0 to 3600, with no unit"
		       : NULL;
}

static const char *set_timeout(const struct setting *s)
{
	return set_grace_time(s) || *(double *)s->field < 1
		       ? "give seconds from 1 to 3600, with no unit"
		       : NULL;
}

static const char *set_undrain_after(const struct setting *s)
{
	*(int *)s->field = NEVER;
	return is_word(s->value, "never") || number_parse_int(s->value, INT_MAX, s->field) == 0
		       ? NULL
		       : "give whole seconds with no unit, or never";
}

static const char *set_pkey(const struct setting *s)
{
	int *pkey = s->field;

	*pkey = 0;
	if (is_none(s))
		return NULL;

	/* A bare 8001 is surely meant as hexadecimal, and would be read as another key. */
	if (strncasecmp(s->value, "0x", 2) != 0 || number_parse_int(s->value, 0xffff, pkey) ||
	    !(*pkey & 0x7fff))
		return "give a partition key from 0x0001 to 0xffff, with its 0x";
	return NULL;
}

static const char *set_subnet(const struct setting *s)
{
	*(struct ipv4 *)s->field = (struct ipv4){ 0 };
	return !is_none(s) && ipv4_parse_subnet(s->value, s->field)
		       ? "give a subnet such as 10.20.0.0/24; the prefix is /8, /16 or /24"
		       : NULL;
}

static const char interface_remedy[] = "give the name of one interface, such as ib0 or eth0";

static const char *set_interface(const struct setting *s)
{
	*(const char **)s->field = is_none(s) ? NULL : s->value;
	for (const char *at = s->value; *at; at++)
		if (*at <= ' ' || *at > '~' || strchr("/:,*?[", *at) ||
		    at - s->value >= IFNAMSIZ - 1)
			return interface_remedy;
	if (!name_can_be_interface(s->value))
		*s->warning = interface_remedy;
	return NULL;
}

/* A name that no node has would drain them all. */
static const char *set_ipoib_interface(const struct setting *s)
{
	return set_interface(s) || *s->warning ? interface_remedy : NULL;
}

static bool ends_in_separator(const char *path)
{
	return strchr(";,", path[strlen(path) - 1]);
}

static const char *set_path(const struct setting *s)
{
	if (s->value[0] != '/' || strlen(s->value) >= PATH_MAX / 2)
		return "give an absolute path";
	*(const char **)s->field = s->value;
	if (ends_in_separator(s->value))
		*s->warning = "its last character is taken as part of the path; remove it";
	else if (strstr(s->value, "%n") || strstr(s->value, "%h"))
		*s->warning = "unlike in slurm.conf, %n and %h do not stand for a name; remove it, "
			      "or use a NodeName line";
	return NULL;
}

static const char *set_path_or_none(const struct setting *s)
{
	*(const char **)s->field = NULL;
	if (is_none(s))
		return NULL;
	return set_path(s) || ends_in_separator(s->value)
		       ? "give an absolute path with no ; or , after it, or none"
		       : NULL;
}

static const char *set_share(const struct setting *s)
{
	struct share_of_nodes *share = s->field;
	const char *at = s->value;
	uint64_t count;

	*share = (struct share_of_nodes){ .count = UNSET };
	if (is_word(s->value, "unlimited"))
		return NULL;
	if (number_scan(&at, 10, &count) || (*at && !text_is(at, "%")) ||
	    count > (*at ? 100 : COUNT_MAX))
		return "give a count of nodes such as 20, a whole percentage such as 10%, or "
		       "unlimited";
	*share = (struct share_of_nodes){ (int)count, *at };
	return NULL;
}

static const struct {
	const char *name;
	const char *(*set)(const struct setting *);
	size_t offset;
} keys[] = {
#define AS_ENTRY(name, type, member, form, ...)                                                    \
	{ #name, set_##form, offsetof(struct config, member) },
	KEY_TABLE(AS_ENTRY)
};

const char *config_key_name(size_t key)
{
	return key < LENGTH(keys) ? keys[key].name : NULL;
}

int config_key_find(const char *name)
{
	for (size_t key = 0; key < LENGTH(keys); key++)
		if (is_word(name, keys[key].name))
			return (int)key;
	return -1;
}

const char *config_key_nearest(const char *name)
{
	const char *names[LENGTH(keys) + 2] = { "NodeName" };

	for (size_t key = 0; key < LENGTH(keys); key++)
		names[key + 1] = keys[key].name;
	return text_nearest(name, names);
}

const char *config_key_set(struct arena *arena, struct config *config, int key, const char *value,
			   const char **warning)
{
	config->written[key] = text_copy(arena, value);
	return keys[key].set(&(struct setting){ .arena = arena,
						.value = config->written[key],
						.warning = warning,

						.field = (char *)config + keys[key].offset });
}
