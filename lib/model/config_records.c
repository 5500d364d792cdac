/* SPDX-License-Identifier: MIT */
#include "lib/model/config_records.h"

#include "lib/base/record.h"
#include "lib/model/config_keys.h"

struct setting {
	const char *key, *value;
};

static const struct field setting_fields[] = { FIELD(struct setting, key),
					       FIELD(struct setting, value),
					       { 0 } };

void config_add_records(struct arena *arena, struct text *text, const struct config *config)
{
	for (size_t key = 0; key < KEY_COUNT; key++)
		if (config->written[key])
			record_add(arena, text, "setting", setting_fields,
				   &(struct setting){ config_key_name(key), config->written[key] });
}

int config_read_record(struct arena *arena, const char *line, struct config *config)
{
	struct setting setting = { "", "" };
	const char *warning = NULL;

	record_read(arena, line, setting_fields, &setting);

	int key = config_key_find(setting.key);
	if (key < 0)
		return 0;
	return !*setting.value || config_key_set(arena, config, key, setting.value, &warning) ? -1
											      : 0;
}
