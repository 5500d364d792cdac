/* SPDX-License-Identifier: MIT */
#include "lib/slurm/output.h"

#include <strings.h>
#include <time.h>

static bool starts_with(const char *flag, const char *word)
{
	return strncasecmp(flag, word, strlen(word)) == 0;
}

void slurm_parse_state(const char *text, struct slurm_node *node)
{
	for (const char *flag = text; *flag && *flag != ' '; flag += *flag == '+') {
		node->drained |= starts_with(flag, "DRAIN");
		node->down |= starts_with(flag, "DOWN");
		node->in_fail_state |= starts_with(flag, "FAIL");
		node->rebooting |= starts_with(flag, "REBOOT");
		node->maintenance |= starts_with(flag, "MAINT");
		flag += strcspn(flag, "+ ");
	}
}

int64_t slurm_parse_time(const char *text)
{
	struct tm parts = { .tm_isdst = -1 };
	time_t time = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) ? mktime(&parts) : 0;

	return time > 0 ? time : 0;
}

const char *slurm_line(struct arena *arena, const char *output, const char *key)
{
	for (const char *line = output; *line; line += *line == '\n') {
		const char *rest = text_after(line + strspn(line, " "), key);

		if (rest)
			return text_slice(arena, rest, strcspn(rest, "\n"));
		line = strchrnul(line, '\n');
	}
	return NULL;
}

/* A warning, or the end of the row before, may stand on a line before the first field. */
static struct strings fields_of(struct arena *arena, const char *row)
{
	struct strings fields = text_split(arena, row, *SINFO_NEXT);
	const char *newline = strrchr(fields.at[0], '\n');

	if (newline)
		fields.at[0] = newline + 1;
	return fields;
}

static const char *unless(const char *text, const char *word_for_none)
{
	return text_is(text, word_for_none) ? "" : text;
}

int sinfo_parse_node(struct arena *arena, const char *output, struct slurm_node *node)
{
	struct strings fields = fields_of(arena, output);

	if (fields.count < 4 || !*fields.at[0])
		return -1;
	*node = (struct slurm_node){ .reason = unless(fields.at[1], "none"),
				     .comment = unless(fields.at[2], "(null)") };
	slurm_parse_state(fields.at[0], node);
	return 0;
}

/* A node has a row for each of its partitions, one after the other. */
struct slurm_nodes sinfo_parse_cluster(struct arena *arena, const char *output)
{
	struct strings rows = text_split(arena, output, *SINFO_END);
	struct slurm_nodes nodes = { 0 };

	FOR_EACH (row, &rows) {
		struct strings fields = fields_of(arena, *row);

		if (fields.count < 6 ||
		    (nodes.count && text_is(nodes.at[nodes.count - 1].name, fields.at[0])))
			continue;

		struct slurm_node node = { .name = fields.at[0],
					   .reason = unless(fields.at[3], "none"),
					   .cpus = fields.at[4],
					   .comment = unless(fields.at[5], "(null)") };
		slurm_parse_state(fields.at[1], &node);
		node.reason_time = node.drained ? slurm_parse_time(fields.at[2]) : 0;
		PUSH(arena, &nodes, node);
	}
	return nodes;
}

/* Less Slurm's "[user@time]". */
static const char *parse_reason(struct arena *arena, const char *text)
{
	const char *stamp = strrchr(text, '[');
	size_t length = strlen(text);

	if (stamp && stamp > text && stamp[-1] == ' ' && text[length - 1] == ']' &&
	    strchr(stamp, '@'))
		length = (size_t)(stamp - 1 - text);
	return text_slice(arena, text, length);
}

int scontrol_parse_node(struct arena *arena, const char *output, struct slurm_node *node)
{
	struct strings lines = text_split(arena, output, '\n');
	bool has_state = false, has_reason = false;

	*node = (struct slurm_node){ .reason = "", .comment = "" };
	FOR_EACH (line, &lines) {
		const char *key = *line + strspn(*line, " "), *value;

		if (!has_state && (value = text_after(key, "State="))) {
			slurm_parse_state(value, node);
			has_state = true;
		} else if (!has_reason && (value = text_after(key, "Reason="))) {
			node->reason = parse_reason(arena, value);
			has_reason = true;
		} else if ((value = text_after(key, "Comment=")) || text_after(key, "Extra=")) {
			/* From here on it is free text, which may look like anything. */
			node->comment = value ? unless(value, "(null)") : "";
			if (value && line + 1 < lines.at + lines.count && *line[1] &&
			    *line[1] != ' ')
				node->comment = text_format(arena, "%s\n%s", value, line[1]);
			break;
		}
	}
	return has_state ? 0 : -1;
}
