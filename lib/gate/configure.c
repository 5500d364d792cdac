/* SPDX-License-Identifier: MIT */
/* The prolog's settings. A slip in ib.conf must not switch the checks off, so a copy is kept. */
#include <errno.h>
#include <unistd.h>

#include "lib/base/store.h"
#include "lib/gate/run.h"
#include "lib/model/config_keys.h"
#include "lib/read/config_file.h"
#include "lib/read/read.h"

struct origin {
	const char *boot_id, *path, *node;
};

struct setting {
	const char *key, *value;
};

static const struct field origin_fields[] = {
	FIELD(struct origin, boot_id), FIELD(struct origin, path), FIELD(struct origin, node), { 0 }
};
static const struct field setting_fields[] = { FIELD(struct setting, key),
					       FIELD(struct setting, value),
					       { 0 } };

/* A file that is gone cannot say where its StateDir is, so the default one has a copy too. */
static struct strings places_of_copies(const struct run *run)
{
	const char *usual = config_defaults().state_dir;
	struct strings places = { 0 };

	PUSH(run->arena, &places, run->config.state_dir);
	if (sysroot_is_live(&run->root) && !text_is(usual, run->config.state_dir))
		PUSH(run->arena, &places, usual);
	return places;
}

static void keep_copy(const struct run *run, const char *origin)
{
	struct strings places = places_of_copies(run), lines;
	struct text copy = { 0 };

	text_add(run->arena, &copy, "%s", origin);
	for (size_t key = 0; key < KEY_COUNT; key++)
		if (run->config.written[key])
			record_add(run->arena, &copy, "setting", setting_fields,
				   &(struct setting){ config_key_name(key),
						      run->config.written[key] });
	FOR_EACH (place, &places) {
		struct store store = { .arena = run->arena, .directory = *place };

		store_read(&store, "config", &lines);
		if (!text_is(copy.at,
			     text_format(run->arena, "%s\n", text_join(run->arena, &lines, "\n"))))
			store_write(&store, "config", copy.at);
	}
}

static int read_copy(struct arena *arena, const char *place, const char *origin,
		     struct config *config)
{
	struct strings lines;

	store_read(&(struct store){ .arena = arena, .directory = place }, "config", &lines);
	if (!lines.count || !text_is(text_after(origin, lines.at[0]), "\n"))
		return -1;
	FOR_EACH (line, &lines) {
		struct setting setting = { "", "" };
		const char *warning = NULL;

		record_read(arena, *line, setting_fields, &setting);
		if (record_is(*line, "setting") && config_key_find(setting.key) >= 0 &&
		    (!*setting.value || config_key_set(arena, config, config_key_find(setting.key),
						       setting.value, &warning)))
			return -1;
	}
	return 0;
}

static bool restore_copy(struct run *run, const char *origin)
{
	struct strings places = places_of_copies(run);

	FOR_EACH (place, &places) {
		struct config config = config_defaults();

		config.node_name = run->config.node_name;
		if (read_copy(run->arena, *place, origin, &config) == 0) {
			run->config = config;
			config_add_oneslurm(&run->root, &run->config);
			return true;
		}
	}
	return false;
}

/* Of a bad file, only what says where to report it is taken. */
static struct config salvage(const struct config *bad)
{
	struct config config = config_defaults();

	config.unusable = true;
	config.node_name = bad->node_name;
	config.state_dir = bad->state_dir;
	config.metrics_file = bad->metrics_file;
	config.scontrol = bad->scontrol;
	config.publish = bad->publish;
	return config;
}

void run_configure(struct run *run, const struct config_source *source)
{
	struct config_source lenient = *source;
	struct node_facts facts = read_facts(&run->root);
	const char *error = NULL, *instead = "the defaults are used";
	struct text origin = { 0 };

	lenient.salvages = true;
	bool is_bad = config_load(&run->root, &lenient, &run->config, &error);
	if (source->path && access(source->path, F_OK) && errno == ENOENT && !is_bad)
		error = text_format(run->arena, "%s does not exist; correct --config",
				    source->path);
	record_add(run->arena, &origin, "file", origin_fields,
		   &(struct origin){ facts.boot_id, source->path ? source->path : CONFIG_PATH,
				     run->config.node_name });
	if (!error) {
		keep_copy(run, origin.at);
		return;
	}

	if (restore_copy(run, origin.at)) {
		instead = "this boot's last valid file is used";
	} else if (is_bad) {
		run->config = salvage(&run->config);
		instead = "the node is not checked";
	}
	finding_add(run->arena, &run->config.warnings, SEVERITY_WARNING, FINDING_CONFIG_INVALID,
		    "ib.conf", "%s: %s", instead, error);
}
