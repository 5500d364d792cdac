/* SPDX-License-Identifier: MIT */
#include "cli/doctor/ask.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"

struct reply ask_program(struct arena *arena, const struct config *config, const char *const *argv)
{
	const char *name = text_basename(argv[0]);
	struct reply reply = { 0 };
	int status = child_run(arena, argv, clock_now() + config->timeout, &reply.output);

	reply.timed_out = status < 0 && errno == ETIMEDOUT;
	if (reply.timed_out)
		reply.failure =
			text_format(arena, "%s gave no answer in %g s", name, config->timeout);
	else if (status < 0)
		reply.failure = text_format(arena, "%s did not run: %s", name, strerror(errno));
	else if (status)
		reply.failure = text_format(arena, "%s ended with status %d: %.200s", name, status,
					    reply_line(arena, reply.output, ""));
	return reply;
}

struct probe ask_probe(const struct sysroot *root, const struct probe_request *request)
{
	return probe_run(root, request, clock_now() + request->config->timeout);
}

struct strings reply_lines(struct arena *arena, const char *output, const char *prefix)
{
	struct strings lines = text_split(arena, output ? output : "", '\n');
	struct strings rests = { 0 };

	FOR_EACH (line, &lines)
		if (text_after(*line, prefix))
			PUSH(arena, &rests, text_after(*line, prefix));
	return rests;
}

const char *reply_line(struct arena *arena, const char *output, const char *prefix)
{
	struct strings rests = reply_lines(arena, output, prefix);

	return rests.count ? rests.at[0] : NULL;
}

const char *reply_mention(struct arena *arena, const char *output, const char *word)
{
	struct strings lines = reply_lines(arena, output, "");

	FOR_EACH (line, &lines)
		if (strstr(*line, word))
			return *line;
	return NULL;
}

const char *ask_variable(const struct stack_facts *facts, const char *name)
{
	const struct library_setting *site = library_settings_find(&facts->site_settings, name);
	const char *own = facts->live ? getenv(name) : NULL;

	return own || !site ? own : site->value;
}
