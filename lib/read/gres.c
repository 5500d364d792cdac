/* SPDX-License-Identifier: MIT */
/*
 * Slurm tells a task its GPUs as places in its own device list. That list holds the files that
 * gres.conf names: in PCI order under AutoDetect=nvml or rsmi, and else in the order of their
 * names.
 */
#include <stdlib.h>
#include <strings.h>

#include "lib/base/hosts.h"
#include "lib/base/words.h"
#include "lib/read/read.h"

struct gres {
	const char *detection;
	bool detection_is_this_nodes;
	struct strings files; /* as host lists: "nvidia[0-3]" */
	bool has_links;	      /* they give an order of their own */
	bool has_slices;      /* MIG slices take places of their own */
};

static bool key_is(const struct word *word, const char *key)
{
	return strcasecmp(word->key, key) == 0;
}

static void read_line(struct arena *arena, struct words *words, const char *node_name,
		      struct gres *gres)
{
	const char *files = "", *detection = NULL;
	bool names_nodes = false, is_gpu = false, has_links = false, has_slices = false;
	struct word word;

	while (words_next(words, &word)) {
		const char *value = text_format(arena, "%s", word.value);

		if (key_is(&word, "NodeName") &&
		    (hosts_problem(value) || !hosts_match(value, node_name)))
			return;
		names_nodes |= key_is(&word, "NodeName");
		is_gpu |= key_is(&word, "Name") && strcasecmp(value, "gpu") == 0;
		has_links |= key_is(&word, "Link") || key_is(&word, "Links");
		has_slices |= key_is(&word, "MultipleFiles") && strstr(value, "nvidia-cap");
		if (key_is(&word, "File") || key_is(&word, "Files") ||
		    key_is(&word, "MultipleFiles"))
			files = value;
		if (key_is(&word, "AutoDetect"))
			detection = value;
	}
	if (detection && (names_nodes || !gres->detection_is_this_nodes)) {
		gres->detection = detection;
		gres->detection_is_this_nodes = names_nodes;
	}
	gres->has_links |= has_links;
	gres->has_slices |= has_slices;

	struct strings paths = text_list(arena, is_gpu ? files : "");
	FOR_EACH (path, &paths)
		if (!hosts_problem(text_basename(*path)))
			PUSH(arena, &gres->files, text_basename(*path));
}

static bool detects(const struct gres *gres, const char *method)
{
	return strcasecmp(gres->detection, method) == 0;
}

static bool is_listed(const struct gres *gres, const struct gpu *gpu)
{
	FOR_EACH (file, &gres->files)
		if (hosts_match(*file, text_basename(gpu->file)))
			return true;
	if (gres->files.count)
		return false;
	if (detects(gres, "off"))
		return true;
	if (gpu->is_amd ? detects(gres, "nvml") || detects(gres, "nvidia") : detects(gres, "rsmi"))
		return false;
	return *gpu->file;
}

static int compare_files(const void *a, const void *b)
{
	return text_compare_naturally((*(struct gpu *const *)a)->file,
				      (*(struct gpu *const *)b)->file);
}

void gres_number_gpus(struct arena *arena, const char *text, const char *node_name,
		      struct node *node)
{
	struct {
		ARRAY_OF(struct gpu *);
	} listed = { 0 };
	struct gres gres = { .detection = "off" };
	struct words words;

	for (words_start(&words, text); words_next_line(&words);)
		read_line(arena, &words, node_name, &gres);

	bool in_pci_order = detects(&gres, "nvml") || detects(&gres, "rsmi");
	bool in_file_order =
		!in_pci_order && !gres.has_links &&
		(detects(&gres, "off") ? gres.files.count > 0 : !detects(&gres, "full"));
	bool same_order = true;
	FOR_EACH (gpu, &node->gpus) {
		if (!is_listed(&gres, gpu))
			continue;
		same_order &=
			!listed.count || compare_files(&listed.at[listed.count - 1], &gpu) <= 0;
		PUSH(arena, &listed, gpu);
	}
	/* With no word on how the list was made, it is known only if both orders agree. */
	if (gres.has_slices || (!in_pci_order && !in_file_order && !same_order))
		return;
	if (in_file_order && !same_order)
		SORT(&listed, compare_files);
	for (size_t i = 0; i < listed.count; i++)
		listed.at[i]->slurm_index = (int)i;
}

void read_gres(struct sysroot *root, const char *node_name, struct node *node)
{
	/* The daemon's environment, never the job's. Configless, it names slurmd's cache. */
	const char *slurm_conf = getenv("SLURM_CONF");
	struct contents file = { .bytes = "" };

	if (!node->gpus.count)
		return;
	if (!slurm_conf)
		slurm_conf = SLURM_CONF_DIR "/slurm.conf";
	file_read(root->arena, text_beside(root->arena, slurm_conf, "gres.conf"), CONFIG_SIZE_MAX,
		  &file);
	gres_number_gpus(root->arena, file.bytes, node_name, node);
}
