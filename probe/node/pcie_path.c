/* SPDX-License-Identifier: MIT */
/* Every PCIe link from a card to the root: how it trained, and its AER counts. */
#include "probe/node/read.h"

static const struct {
	const char *current, *maximum;
	double most; /* 255 lanes means that the device did not answer */
} measures[] = {
	[PCIE_WIDTH] = { "current_link_width", "max_link_width", 32 },
	[PCIE_SPEED] = { "current_link_speed", "max_link_speed", 1024 },
};

/* 0 if it is not known. */
static double figure(struct sysroot *root, const char *directory, const char *file, double most)
{
	const char *text = directory ? sysroot_text(root, "%s/%s", directory, file) : NULL;
	double number;

	return text && number_scan_decimal(&text, &number) == 0 && number <= most ? number : 0;
}

/* NULL above a root port. */
static const char *bridge_above(struct arena *arena, const char *directory)
{
	const char *name = directory ? text_basename(directory) : NULL;
	const char *parent = name > directory
				     ? text_slice(arena, directory, (size_t)(name - directory - 1))
				     : NULL;

	return parent && text_is(pci_from_link(parent).directory, parent) ? parent : NULL;
}

/* Returns what the link runs at. */
static double read_link(struct sysroot *root, const char *lower, const char *upper,
			enum pcie_measure measure, struct port *port)
{
	struct pcie_path *path = &port->path[measure];
	double most = measures[measure].most;
	double current = figure(root, lower, measures[measure].current, most);
	double own = current > 0 ? figure(root, lower, measures[measure].maximum, most) : 0;
	double other = own > current ? figure(root, upper, measures[measure].maximum, most) : 0;
	double ceiling = number_least_known(own, other);

	if (text_is(lower, port->pci.directory))
		path->own = current;
	path->least = number_least_known(path->least, current);
	if (current < ceiling && (path->ceiling <= 0 || current < path->low)) {
		path->low = current;
		path->ceiling = ceiling;
		path->both_ends_known = other > 0;
		STORE(path->low_at, text_basename(lower));
	}
	return current;
}

/* In Gb/s, after the line code: 8b/10b up to 5 GT/s, and 128b/130b from there. */
static double capacity(double lanes, double speed)
{
	return lanes * speed * (speed <= 5 ? 0.8 : 128.0 / 130);
}

/* Lines of "NAME COUNT". Software that probes a device causes unsupported requests. */
static void add_errors(struct sysroot *root, const char *directory, const char *file,
		       uint64_t *total)
{
	const char *text = sysroot_text(root, "%s/%s", directory, file);

	if (!text)
		return;
	*total = *total == NO_COUNT ? 0 : *total;

	struct strings lines = text_split(root->arena, text, '\n');
	FOR_EACH (line, &lines) {
		const char *blank = strrchr(*line, ' ');
		uint64_t count;

		if (blank && !text_after(*line, "TOTAL_") && !text_after(*line, "Unsup") &&
		    number_parse(blank + 1, &count) == 0)
			*total += count & UINT32_MAX;
	}
}

void read_pcie_path(struct sysroot *root, struct port *port)
{
	const char *card = *port->pci.directory ? port->pci.directory : NULL;
	bool starts_link = true;

	if (*port->parent || port->is_virtual_function)
		return;
	/* Every second step of the path is inside a PCIe switch, and is no link. */
	for (const char *at = card, *above; at; at = above, starts_link = !starts_link) {
		above = bridge_above(root->arena, at);
		add_errors(root, at, "aer_dev_fatal", &port->counters[COUNTER_AER]);
		add_errors(root, at, "aer_dev_nonfatal", &port->counters[COUNTER_AER]);
		if (!starts_link || !above)
			continue;

		double lanes = read_link(root, at, above, PCIE_WIDTH, port);
		double speed = read_link(root, at, above, PCIE_SPEED, port);
		port->path_capacity =
			number_least_known(port->path_capacity, capacity(lanes, speed));
	}
}
