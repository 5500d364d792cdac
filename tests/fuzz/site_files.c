/* SPDX-License-Identifier: MIT */
/* Targets for what an administrator writes. */
#include "tests/fuzz/fuzz.h"

#include "cli/pin.h"
#include "lib/base/hosts.h"
#include "lib/model/config_keys.h"
#include "lib/model/oneslurm.h"
#include "lib/read/library_files.h"
#include "probe/node/read.h"

/* A good file, written out again, reads the same. A bad one gets one line that names the place. */
void fuzz_config(struct arena *arena, const struct contents *input)
{
	struct config_source source = { .path = "ib.conf", .node_name = "gpu01" };
	struct config config, checked, again;
	const char *error = NULL;
	int result = config_parse(arena, &source, input->bytes, &config, &error);

	source.check_every_line = true;
	EXPECT(config_parse(arena, &source, input->bytes, &checked, &error) == result);
	if (result) {
		EXPECT(text_after(error, "ib.conf:") && !*pin_format(arena, &config));
		expect_printable(arena, error);
		return;
	}
	expect_printable_findings(arena, &checked.warnings);
	EXPECT(config.timeout > 0 && config_probe_seconds(&config) < config.timeout);
	EXPECT(config.grace_time >= 0 && config.min_rate >= 0 && config.min_ports >= UNSET);

	const char *written = pin_format(arena, &config);

	EXPECT(text_is(written, pin_format(arena, &checked)));
	EXPECT(config_parse(arena, &source, written, &again, &error) == 0);
	EXPECT(text_is(written, pin_format(arena, &again)));
}

/* A list, and on the next line a name. Matching, which never expands, agrees with expanding. */
void fuzz_hosts(struct arena *arena, const struct contents *input)
{
	struct strings lines = text_split(arena, input->bytes, '\n'), names = { 0 };
	const char *list = lines.at[0], *wanted = lines.at[lines.count - 1];

	if (hosts_problem(list))
		return;

	bool matches = hosts_match(list, wanted);

	if (hosts_expand(arena, list, 64, &names))
		return;
	EXPECT(names.count > 0 && names.count <= 64);
	EXPECT(matches == strings_have(&names, wanted));
	FOR_EACH (name, &names)
		EXPECT(hosts_match(list, *name));
}

/* Whatever stands before them, the last entries win, and no secret after them leaks in. */
void fuzz_oneslurm(struct arena *arena, const struct contents *input)
{
	struct oneslurm alone = oneslurm_parse(arena, input->bytes);
	struct oneslurm before_secret = oneslurm_parse(
		arena, text_format(arena, "%s\nexport MUNGE_KEY=\"secret\"\n", input->bytes));
	struct oneslurm overridden =
		oneslurm_parse(arena, text_format(arena,
						  "%s\nexport " ONESLURM_ENABLE "=\"YES\"\n"
						  "export " ONESLURM_SUBNET "=\"10.1.0.0/16\"\n",
						  input->bytes));
	struct ipv4 subnet;

	EXPECT(alone.infiniband == before_secret.infiniband);
	EXPECT(text_is(alone.subnet, before_secret.subnet));
	EXPECT(overridden.infiniband && text_is(overridden.subnet, "10.1.0.0/16"));
	if (ipv4_parse_subnet(alone.subnet, &subnet) == 0)
		EXPECT(subnet.prefix == 8 || subnet.prefix == 16 || subnet.prefix == 24);
}

/* gres.conf never gives two GPUs one number, and a library's setting never runs over its line. */
void fuzz_site(struct arena *arena, const struct contents *input)
{
	struct library_settings ini = library_files_parse_ini(arena, input->bytes);
	struct library_settings nccl = library_files_parse_nccl(arena, input->bytes);
	struct node node = { 0 };
	struct numbers taken = { 0 };

	FOR_EACH (setting, &ini)
		EXPECT(!strpbrk(setting->value, "#\n") && strstr(input->bytes, setting->value));
	FOR_EACH (setting, &nccl)
		EXPECT(!strchr(setting->value, '\n') &&
		       strstr(input->bytes,
			      text_format(arena, "%s=%s", setting->name, setting->value)));
	FOR_EACH (gpu, &tree_node()->gpus) {
		PUSH(arena, &node.gpus, *gpu);
		node.gpus.at[node.gpus.count - 1].slurm_index = -1;
	}
	gres_number_gpus(arena, input->bytes, "gpu01", &node);
	FOR_EACH (gpu, &node.gpus) {
		EXPECT(gpu->slurm_index == -1 || strcasestr(input->bytes, "MultipleFiles") ||
		       !numbers_have(&taken, gpu->slurm_index));
		PUSH(arena, &taken, gpu->slurm_index);
	}
}
