/* SPDX-License-Identifier: MIT */
/*
 * Slurm tells a task its GPUs as places in its own device list. That list holds the files that
 * gres.conf names: in PCI order under AutoDetect=nvml or rsmi, in the order of their names under
 * any other detection, and as they are written under none.
 */
#include <stdlib.h>
#include <strings.h>

#include "lib/base/hosts.h"
#include "lib/base/words.h"
#include "probe/node/read.h"

enum {
	FILES_MAX = 1024,
	INCLUDES_MAX = 64
};

struct listed_file {
	const char *name; /* "nvidia3" */
	int place;	  /* as written; the files of one MultipleFiles share theirs */
};

struct gres {
	const char *detection;
	bool detection_is_this_nodes;
	struct {
		ARRAY_OF(struct listed_file);
	} files;
	int places;
	bool has_links;	 /* with detection, they give an order of their own */
	bool has_slices; /* MIG slices take places of their own */
};

static bool key_is(const struct word *word, const char *key)
{
	return strcasecmp(word->key, key) == 0;
}

static void add_files(struct arena *arena, const char *list, bool are_one_gpu, struct gres *gres)
{
	struct strings paths = text_list(arena, list), names = { 0 };

	FOR_EACH (path, &paths)
		if (!hosts_problem(text_basename(*path)) &&
		    hosts_expand(arena, text_basename(*path), FILES_MAX - gres->files.count,
				 &names))
			break;
	FOR_EACH (name, &names) {
		PUSH(arena, &gres->files, ((struct listed_file){ *name, gres->places }));
		gres->places += !are_one_gpu;
	}
	gres->places += are_one_gpu;
}

static void read_line(struct arena *arena, struct words *words, const char *node_name,
		      struct gres *gres)
{
	const char *files = "", *detection = NULL;
	bool names_nodes = false, is_gpu = false, has_links = false, has_slices = false;
	bool are_one_gpu = false;
	struct word word;

	while (words_next(words, &word)) {
		const char *value = text_copy(arena, word.value);

		if (key_is(&word, "NodeName") &&
		    (hosts_problem(value) || !hosts_match(value, node_name)))
			return;
		names_nodes |= key_is(&word, "NodeName");
		is_gpu |= key_is(&word, "Name") && strcasecmp(value, "gpu") == 0;
		has_links |= key_is(&word, "Link") || key_is(&word, "Links");
		has_slices |= key_is(&word, "MultipleFiles") && strstr(value, "nvidia-cap");
		are_one_gpu |= key_is(&word, "MultipleFiles");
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
	if (is_gpu)
		add_files(arena, files, are_one_gpu, gres);
}

static bool detects(const struct gres *gres, const char *method)
{
	return strcasecmp(gres->detection, method) == 0;
}

static int written_place(const struct gres *gres, const struct gpu *gpu)
{
	FOR_EACH (file, &gres->files)
		if (text_is(file->name, text_basename(gpu->file)))
			return file->place;
	return -1;
}

static bool is_listed(const struct gres *gres, const struct gpu *gpu)
{
	if (gres->files.count)
		return written_place(gres, gpu) >= 0;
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
	if (detects(&gres, "off") && gres.files.count && !gres.has_slices) {
		FOR_EACH (gpu, &node->gpus)
			gpu->slurm_index = written_place(&gres, gpu);
		return;
	}

	bool in_pci_order = detects(&gres, "nvml") || detects(&gres, "rsmi");
	bool in_file_order = !in_pci_order && !gres.has_links && !detects(&gres, "off") &&
			     !detects(&gres, "full");
	bool same_order = true;
	FOR_EACH (gpu, &node->gpus) {
		if (!is_listed(&gres, gpu))
			continue;
		same_order &=
			!listed.count || compare_files(&listed.at[listed.count - 1], &gpu) <= 0;
		PUSH(arena, &listed, gpu);
	}
	/*
	 * If gres.conf does not say how Slurm made its list, the numbers are known only if both
	 * orders agree.
	 */
	if (gres.has_slices || (!in_pci_order && !in_file_order && !same_order))
		return;
	if (in_file_order && !same_order)
		SORT(&listed, compare_files);
	for (size_t i = 0; i < listed.count; i++)
		listed.at[i]->slurm_index = (int)i;
}

/* Adds a file's text, with that of each file that it includes in its place. */
/* NOLINTNEXTLINE(misc-no-recursion): INCLUDES_MAX bounds it */
static int add_file(struct arena *arena, const char *path, int *includes, struct text *text)
{
	struct contents file;

	if (file_read(arena, path, CONFIG_SIZE_MAX, &file))
		return -1;

	struct strings lines = text_split(arena, file.bytes, '\n');
	FOR_EACH (line, &lines) {
		const char *start = *line + strspn(*line, " \t");

		if (strncasecmp(start, "Include", strlen("Include")) != 0) {
			text_add(arena, text, "%s\n", *line);
			continue;
		}
		start += strlen("Include");
		start += strspn(start, " \t");

		const char *name = text_slice(arena, start, strcspn(start, " \t\r#"));
		if (++*includes > INCLUDES_MAX ||
		    add_file(arena, *name == '/' ? name : text_beside(arena, path, name), includes,
			     text))
			return -1;
	}
	return 0;
}

void read_gres(struct sysroot *root, const char *node_name, struct node *node)
{
	/* The daemon's environment, never the job's. Configless, it names slurmd's cache. */
	const char *slurm_conf = getenv("SLURM_CONF");
	struct text text = { 0 };
	int includes = 0;

	if (!slurm_conf)
		slurm_conf = SLURM_CONF_DIR "/slurm.conf";

	const char *path = text_beside(root->arena, slurm_conf, "gres.conf");
	/* If an included file cannot be read, any numbering would be a guess. */
	if (add_file(root->arena, path, &includes, &text) == 0 || !includes)
		gres_number_gpus(root->arena, text_string(&text), node_name, node);
}
