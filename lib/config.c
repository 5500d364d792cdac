/* SPDX-License-Identifier: MIT */
#include "lib/config.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/config_keys.h"
#include "lib/hosts.h"
#include "lib/oneslurm.h"
#include "lib/words.h"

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
	struct config *config;
	struct config discarded; /* takes the values that are only checked */
	bool set_for_this_node[CONFIG_KEYS_MAX];
	enum {
		GENERAL_LINE,
		NODE_LINE, /* not indented */
		BARE_NODE_LINE,
	} previous;
	struct words words;
	struct word word;
};

static const char *path_of(const struct config_source *source)
{
	return source->path ? source->path : CONFIG_PATH;
}

static const char *node_name(struct arena *arena, const struct config_source *source)
{
	const char *name = source->node_name ? source->node_name : getenv("SLURMD_NODENAME");
	char host[HOST_NAME_MAX + 1] = "";

	if (name && *name)
		return name;
	gethostname(host, sizeof(host) - 1);
	return text_slice(arena, host, strcspn(host, "."));
}

static void set_defaults(struct arena *arena, const struct config_source *source,
			 struct config *config)
{
	*config = config_defaults();
	config->node_name = node_name(arena, source);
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
	return NULL;
}

static const char *read_setting(struct parser *parser, enum audience audience)
{
	const struct word *word = &parser->word;
	int key = config_key_find(word->key);

	if (is_node_name(word))
		return "NodeName must come first on its line; start a new line with it";
	if (key < 0)
		return text_format(parser->arena, "unknown key %s: did you mean %s?%s",
				   text_quoted(parser->arena, word->key),
				   config_key_nearest(word->key),
				   word->problem ? " Write Key=Value, join a list with commas, and "
						   "start a comment with #"
						 : "");

	bool wins = audience == THIS_NODE ||
		    (audience == EVERY_NODE && !parser->set_for_this_node[key]);
	const char *problem = word->problem;
	if (!problem)
		problem = config_key_set(parser->arena, wins ? parser->config : &parser->discarded,
					 key, word->value);
	parser->set_for_this_node[key] |= audience == THIS_NODE;
	return problem ? bad_value(parser, config_key_name((size_t)key), problem) : NULL;
}

static bool denies_tcp(const struct word *word)
{
	return strcasecmp(word->key, "TCPFallback") == 0 && !word->problem &&
	       strcasecmp(word->value, "no") == 0;
}

/* Taken as it stands, a general line here would set for every node what was meant for a few. */
static bool would_stray(const struct parser *parser, bool indented)
{
	return parser->previous == BARE_NODE_LINE || (parser->previous == NODE_LINE && indented);
}

static const char *read_line(struct parser *parser, bool check_others, enum audience *audience)
{
	bool indented = isblank((unsigned char)*parser->words.at);
	const char *problem = NULL;

	*audience = EVERY_NODE;
	for (bool first = true; !problem && words_next(&parser->words, &parser->word);
	     first = false) {
		bool names_nodes = first && is_node_name(&parser->word);

		if (names_nodes)
			problem = read_audience(parser, audience);
		else if (first && would_stray(parser, indented))
			problem = "this line seems to belong to the NodeName above it; end that "
				  "line with \\, put both on one line, or move this one above it";
		else if (*audience != OTHER_NODES || check_others)
			problem = read_setting(parser, *audience);
		parser->config->has_strict_line |= denies_tcp(&parser->word);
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
	struct parser parser = { .arena = arena, .config = config };

	set_defaults(arena, source, config);
	words_start(&parser.words, text);
	while (words_next_line(&parser.words)) {
		enum audience audience;
		bool check_others =
			source->check_every_line && config->warnings.count < WARNINGS_MAX;
		const char *problem = read_line(&parser, check_others, &audience);

		if (!problem)
			continue;
		const char *place = text_format(arena, "%s:%d", path_of(source), parser.word.line);
		if (audience != OTHER_NODES) {
			set_defaults(arena, source, config);
			*error =
				text_printable(arena, text_format(arena, "%s: %s", place, problem));
			return -1;
		}
		finding_add(arena, &config->warnings, SEVERITY_WARNING, "config-line", "NodeName",
			    "%s: %s", place, problem);
	}
	return 0;
}

/* Returns NULL, or why the file cannot be used. */
static const char *read_file(struct arena *arena, const char *path, struct contents *file)
{
	struct stat status;

	if (file_read(arena, path, CONFIG_SIZE_MAX, file)) {
		if (errno == ENOENT)
			return lstat(path, &status) ? NULL
						    : ": it is a link to nothing; mend it, or "
						      "remove it for the defaults";
		if (errno == EFBIG)
			return ": it is larger than 1 MiB; join lines with host lists, as in "
			       "NodeName=gpu[01-16]";
		return text_format(arena, ": %s; it must be a file that this user can read",
				   strerror(errno));
	}
	/* It names a program that root runs. */
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & S_IWOTH))
		return ": anyone may write it, so it is not trusted; run chmod o-w on it";
	if (strlen(file->bytes) == file->length)
		return NULL;

	int line = 1;
	for (const char *at = file->bytes; *at; at++)
		line += *at == '\n';
	return text_format(arena, ":%d: it holds a NUL byte, as UTF-16 does; save it as UTF-8",
			   line);
}

static void add_oneslurm(struct sysroot *root, struct config *config)
{
	struct contents file;

	if (sysroot_private(root, &file, ONESLURM_FILE)) {
		config->oneslurm_denied = errno == EACCES || errno == EPERM;
		return;
	}

	struct oneslurm oneslurm = oneslurm_parse(root->arena, file.bytes);
	explicit_bzero(file.bytes, file.length);
	config->oneslurm_infiniband = oneslurm.infiniband;
	if (!oneslurm.infiniband)
		return;
	ipv4_parse_subnet(oneslurm.subnet, &config->oneslurm_subnet);
	if (!config->ipoib_subnet.prefix)
		config->ipoib_subnet = config->oneslurm_subnet;
	if (!config->ipoib_subnet.prefix)
		finding_add(root->arena, &config->warnings, SEVERITY_WARNING, "config-line",
			    "/" ONESLURM_FILE,
			    ONESLURM_SUBNET
			    " is no /8, /16 or /24 subnet, so the IPoIB address is not checked; "
			    "correct it, or set IPoIBSubnet in ib.conf");
}

int config_load(struct sysroot *root, const struct config_source *source, struct config *config,
		const char **error)
{
	struct arena *arena = root->arena;
	struct contents file = { 0 };
	const char *problem = read_file(arena, path_of(source), &file);

	if (problem) {
		set_defaults(arena, source, config);
		*error =
			text_printable(arena, text_format(arena, "%s%s", path_of(source), problem));
		return -1;
	}
	if (config_parse(arena, source, file.bytes ? file.bytes : "", config, error))
		return -1;
	add_oneslurm(root, config);
	return 0;
}

bool config_is_strict(const struct config *config)
{
	return config->tcp_fallback == UNSET ? config->oneslurm_infiniband : !config->tcp_fallback;
}

double config_probe_seconds(const struct config *config)
{
	return config->timeout >= DRAIN_SECONDS + 1 ? config->timeout - DRAIN_SECONDS
						    : config->timeout / 3;
}
