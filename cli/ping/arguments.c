/* SPDX-License-Identifier: MIT */
#include "cli/ping/arguments.h"

enum {
	SIZE_LEAST = 8,
	SIZE_MOST = 1 << 30,
	DECIMAL_MOST = 86400
};

static const char help[] =
	"Usage: " SRUN_LINE " [OPTION...]\n"
	"Move real data between the step's tasks through UCX, and say which way it went.\n\n"
	"  --all-pairs           every rank meets every other, not just one of another node\n"
	"  --each-port           try each port of the pool in turn, not the task's "
	"own\n" MEASURE_HELP
	"  --serve               for slurm-ib sweep: meet the partners that stdin names\n"
	"  --json                print JSON, with every pair\n\n"
	"Examples:\n"
	"  srun -N2 --mpi=pmix slurm-ib ping\n"
	"  srun -N64 --mpi=pmix slurm-ib ping --all-pairs --duration=0.2\n"
	"  srun -w gpu[01-02] --mpi=pmix slurm-ib ping --each-port --min-bandwidth=150\n\n"
	"Exit status: 0 fine; 1 a node or port is much slower than the rest, or nothing is "
	"proved;\n"
	"2 TCP between nodes, no answer, damaged data or too little bandwidth; 3 bad usage.\n";

static const struct option known[] = {
	{ "all-pairs", no_argument, NULL, 'a' }, { "each-port", no_argument, NULL, 'e' },
	{ "serve", no_argument, NULL, 'v' },	 MEASURE_OPTIONS,
	{ "json", no_argument, NULL, 'j' },	 { 0 },
};

static enum status read_decimal(const struct cli *cli, const char *name, const char *unit,
				double *value)
{
	const char *cursor = optarg;

	if (number_scan_decimal(&cursor, value) || *cursor || *value <= 0 || *value > DECIMAL_MOST)
		return cli_fail(cli, STATUS_USAGE,
				"%s cannot be %s; give a number of %s above 0 and up to %d", name,
				text_quoted(cli->arena, optarg), unit, DECIMAL_MOST);
	return STATUS_OK;
}

static enum status read_size(const struct cli *cli, uint64_t *size)
{
	if (number_parse_size(optarg, size) || *size < SIZE_LEAST || *size > SIZE_MOST)
		return cli_fail(cli, STATUS_USAGE,
				"--size cannot be %s; give bytes from 8 to 1G, such as 64K",
				text_quoted(cli->arena, optarg));
	return STATUS_OK;
}

enum status measure_option_read(const struct cli *cli, int option, struct ping_options *options)
{
	if (option == 'b')
		return read_decimal(cli, "--min-bandwidth", "Gb/s", &options->min_gbps);
	if (option == 't')
		return read_decimal(cli, "--timeout", "seconds", &options->timeout);
	if (option == 'd')
		return read_decimal(cli, "--duration", "seconds", &options->duration);
	return option == 's' ? read_size(cli, &options->size) : STATUS_USAGE;
}

enum status ping_options_read(struct cli *cli, struct ping_options *options)
{
	enum status status = STATUS_OK;
	int option;

	*options = (struct ping_options)MEASURE_DEFAULTS;
	while (!status && (option = cli_next_option(cli, known, 0, help)) != CLI_END) {
		if (option == 'a')
			options->all_pairs = true;
		else if (option == 'e')
			options->each_port = true;
		else if (option == 'j')
			cli->json = true;
		else if (option == 'v')
			options->serves = options->each_port = true;
		else
			status = measure_option_read(cli, option, options);
	}
	return status;
}
