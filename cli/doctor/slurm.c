/* SPDX-License-Identifier: MIT */
#include "cli/doctor/slurm.h"

#include "cli/doctor/ask.h"

struct reply slurm_ask_config(struct arena *arena, const struct config *config)
{
	return ask_program(arena, config,
			   (const char *[]){ config->scontrol, "show", "config", NULL });
}

const char *slurm_value(struct arena *arena, const struct stack_facts *facts, const char *key)
{
	struct strings rests = reply_lines(arena, facts->slurm_config.output, key);
	struct text values = { 0 };

	FOR_EACH (rest, &rests) {
		const char *value = text_after(*rest + strspn(*rest, "[0123456789] "), "= ");

		if (value && !text_is(value, "(null)"))
			text_add_item(arena, &values, ",", value);
	}
	return text_string(&values);
}

bool slurm_value_has(struct arena *arena, const struct stack_facts *facts, const char *key,
		     const char *word)
{
	struct strings items = text_list(arena, slurm_value(arena, facts, key));

	FOR_EACH (item, &items)
		if (strcasecmp(*item, word) == 0)
			return true;
	return false;
}

bool slurm_loads_plugin(const struct stack_facts *facts)
{
	return facts->srun_help.output && strstr(facts->srun_help.output, "--ib-devices");
}
