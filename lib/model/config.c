/* SPDX-License-Identifier: MIT */
#include "lib/model/config.h"

#include <ctype.h>
#include <strings.h>

#include "lib/base/hosts.h"
#include "lib/base/words.h"
#include "lib/model/config_keys.h"

enum {
	WARNINGS_MAX = 20,
	DRAIN_SECONDS = 2
};

enum audience {
	EVERY_NODE,
	THIS_NODE,
	OTHER_NODES,
};

struct parser {
	struct arena *arena;
	const struct config_source *source;
	struct config *config;
	struct config discarded; /* takes the values that are only checked */
	bool set_for_this_node[KEY_COUNT];
	enum {
		GENERAL_LINE,
		NODE_LINE, /* not indented */
		BARE_NODE_LINE,
	} previous;
	bool follows_cut_node_line; /* a NodeName line that ends in \ was commented out */
	struct words words;
	struct word word;
};

static void set_defaults(const struct config_source *source, struct config *config)
{
	*config = config_defaults();
	config->node_name = source->node_name;
}

static bool is_node_name(const struct word *word)
{
	return strcasecmp(word->key, "NodeName") == 0;
}

static const char *bad_value(const struct parser *parser, const char *key, const char *problem)
{
	if (parser->word.problem)
		return text_format(parser->arena, "%s: %s", key, parser->word.problem);
	return text_format(parser->arena, "%s cannot be %s: %s", key,
			   text_quoted(parser->arena, parser->word.value), problem);
}

static const char *at_line(const struct parser *parser, const char *problem)
{
	return text_printable(parser->arena,
			      text_format(parser->arena, "%s:%d: %s", parser->source->path,
					  parser->word.line, problem));
}

static void warn(struct parser *parser, const char *subject, const char *problem)
{
	if (parser->config->warnings.count < WARNINGS_MAX)
		finding_add(parser->arena, &parser->config->warnings, SEVERITY_WARNING,
			    FINDING_CONFIG_LINE, subject, "%s", at_line(parser, problem));
}

static const char *lower_case(struct arena *arena, const char *text)
{
	char *lower = text_copy(arena, text);

	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return lower;
}

/* The host list in lower case, with no domain after any name. */
static const char *plain_hosts(struct arena *arena, const char *list)
{
	struct strings names = text_list(arena, lower_case(arena, list));

	FOR_EACH (name, &names)
		*name = text_slice(arena, *name, strcspn(*name, "."));
	return text_join(arena, &names, ",");
}

/* For a valid host list that does not hold this node. */
static void warn_of_near_miss(struct parser *parser, const char *key, const char *list)
{
	struct arena *arena = parser->arena;
	const char *name = parser->config->node_name;

	/* Names such as n.1 and n.2 differ in more than a domain. */
	if (hosts_match(lower_case(arena, list), lower_case(arena, name)) ||
	    ((!strchr(list, '.') != !strchr(name, '.')) &&
	     !hosts_problem(plain_hosts(arena, list)) &&
	     hosts_match(plain_hosts(arena, list), plain_hosts(arena, name))))
		warn(parser, key,
		     text_format(
			     arena,
			     "%s=%s does not name this node, as its case or domain differs; write "
			     "%s, as Slurm does",
			     key, text_quoted(arena, list), text_quoted(arena, name)));
}

/* These two return NULL, or what is wrong with the current word. */
static const char *read_audience(struct parser *parser, enum audience *audience)
{
	const struct word *word = &parser->word;
	const char *problem = word->problem ? word->problem : hosts_problem(word->value);

	if (!strcasecmp(word->value, "DEFAULT") || !strcasecmp(word->value, "ALL"))
		problem = "for every node, leave NodeName out";
	if (problem)
		return bad_value(parser, "NodeName", problem);
	*audience = hosts_match(word->value, parser->config->node_name) ? THIS_NODE : OTHER_NODES;
	if (*audience == OTHER_NODES)
		warn_of_near_miss(parser, "NodeName", word->value);
	return NULL;
}

static const char *read_setting(struct parser *parser, enum audience audience)
{
	const struct word *word = &parser->word;
	int key = config_key_find(word->key);

	if (is_node_name(word))
		return "NodeName must come first on its line; start a new line with it";
	if (text_is(word->key, "%"))
		return "a % stands alone; write it with no blank before it, as in MaxDrained=10%";
	if (key < 0 && word->problem && !text_resembles(word->key, config_key_nearest(word->key)))
		return text_format(
			parser->arena,
			"%s is not Key=Value; write a value with no blank in it and no unit after "
			"it, join a list with commas, and start a comment with #",
			text_quoted(parser->arena, word->key));
	if (key < 0)
		return text_format(parser->arena, "unknown key %s: did you mean %s?%s",
				   text_quoted(parser->arena, word->key),
				   config_key_nearest(word->key),
				   word->problem ? " Write Key=Value, join a list with commas, and "
						   "start a comment with #"
						 : "");

	bool wins = audience == THIS_NODE ||
		    (audience == EVERY_NODE && !parser->set_for_this_node[key]);
	const char *problem = word->problem, *warning = NULL, *name = config_key_name((size_t)key);
	if (!problem)
		problem = config_key_set(parser->arena, wins ? parser->config : &parser->discarded,
					 key, word->value, &warning);
	if (warning && !problem)
		warn(parser, name,
		     text_format(parser->arena, "%s=%s is probably a mistake: %s", name,
				 text_quoted(parser->arena, word->value), warning));
	if (key == KEY_RDMANodes && wins && !problem && parser->config->rdma_nodes &&
	    !hosts_match(word->value, parser->config->node_name))
		warn_of_near_miss(parser, name, word->value);
	parser->set_for_this_node[key] |= audience == THIS_NODE;
	return problem ? bad_value(parser, name, problem) : NULL;
}

static bool denies_tcp(const struct word *word)
{
	return strcasecmp(word->key, "TCPFallback") == 0 && !word->problem &&
	       strcasecmp(word->value, "no") == 0;
}

/*
 * Whether a line without NodeName seems to continue the NodeName line above. It would apply to all
 * nodes.
 */
static bool would_stray(const struct parser *parser, bool indented)
{
	return parser->previous == BARE_NODE_LINE || (parser->previous == NODE_LINE && indented);
}

/* Whether the line is "#NodeName=... \", or a comment that continues such a line and ends so too.
 */
static bool is_cut_node_line(const struct parser *parser)
{
	const char *line = parser->words.at + strspn(parser->words.at, " \t");
	const char *first = line + strspn(line, "# \t"), *end = line + strcspn(line, "\r\n");

	while (end > line && isblank((unsigned char)end[-1]))
		end--;
	return *line == '#' && end[-1] == '\\' &&
	       (parser->follows_cut_node_line ||
		!strncasecmp(first, "NodeName", strlen("NodeName")));
}

static const char *read_line(struct parser *parser, bool check_others, enum audience *audience)
{
	bool indented = isblank((unsigned char)*parser->words.at);
	bool is_left_over = parser->follows_cut_node_line;
	const char *problem = NULL;

	*audience = EVERY_NODE;
	parser->follows_cut_node_line = is_cut_node_line(parser);
	for (bool first = true; !problem && words_next(&parser->words, &parser->word);
	     first = false) {
		bool names_nodes = first && is_node_name(&parser->word);

		if (names_nodes)
			problem = read_audience(parser, audience);
		else if (first && is_left_over)
			problem = "this line continues a NodeName line that was commented out, and "
				  "would now apply to every node; comment it out too";
		else if (first && would_stray(parser, indented))
			problem = "this line seems to belong to the NodeName above it; end that "
				  "line with \\, put both on one line, or move this one above it";
		else if (*audience != OTHER_NODES || check_others)
			problem = read_setting(parser, *audience);
		parser->config->has_rdma_only_line |= denies_tcp(&parser->word);
		if (names_nodes)
			parser->previous = BARE_NODE_LINE;
		else
			parser->previous =
				*audience == EVERY_NODE || indented ? GENERAL_LINE : NODE_LINE;
	}
	return problem;
}

int config_parse(struct arena *arena, const struct config_source *source, const char *text,
		 struct config *config, const char **error)
{
	struct parser parser = { .arena = arena, .source = source, .config = config };
	int errors = 0;

	set_defaults(source, config);
	words_start(&parser.words, text);
	while (errors < WARNINGS_MAX && words_next_line(&parser.words)) {
		enum audience audience;
		bool check_others =
			source->check_every_line && config->warnings.count < WARNINGS_MAX;
		const char *problem = read_line(&parser, check_others, &audience);

		if (problem && audience == OTHER_NODES)
			warn(&parser, "NodeName", problem);
		else if (problem && !errors++)
			*error = at_line(&parser, problem);
	}
	if (errors && !source->salvages)
		set_defaults(source, config);
	return errors ? -1 : 0;
}

const char *config_baseline_dir(const struct config *config)
{
	return config->written[KEY_StateDir] && !config->written[KEY_BaselineDir]
		       ? config->state_dir
		       : config->baseline_dir;
}

bool config_ignores(const struct config *config, enum finding_id id)
{
	FOR_EACH (pattern, &config->ignore)
		if (pattern->id == id && !pattern->device)
			return true;
	return false;
}

bool config_steers(const struct config *config)
{
	if (config->default_devices != DEVICES_LIBRARY)
		return config->default_devices != DEVICES_NONE;
	return config->devices.count || config->exclude_devices.count ||
	       config->written[KEY_Stacks] || config->rdma_nodes || config_is_rdma_only(config);
}

bool config_is_rdma_only(const struct config *config)
{
	return config->tcp_fallback == UNSET ? config->oneslurm_infiniband : !config->tcp_fallback;
}

double config_probe_seconds(const struct config *config)
{
	return config->timeout >= DRAIN_SECONDS + 1 ? config->timeout - DRAIN_SECONDS
						    : config->timeout / 3;
}
