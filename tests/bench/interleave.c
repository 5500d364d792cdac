/* SPDX-License-Identifier: MIT */
/*
 * Usage: interleave ROUNDS [PREPARE... ++] COMMAND... [:: [PREPARE... ++] COMMAND...]...
 *
 * Runs every command once a round, starting each round with the next one. PREPARE is not timed.
 * Prints a line for each: the median time from fork to exit in ms, and the median of its peak
 * resident memory in KiB (of the largest process, if it has children). Any failure ends the run.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"

enum {
	COMMANDS_MAX = 8,
	ROUNDS_MAX = 2000,
	WARM_UP_ROUNDS = 2
};

static struct command {
	char **prepare, **words;
	double milliseconds[ROUNDS_MAX], kibibytes[ROUNDS_MAX];
} commands[COMMANDS_MAX];

static double run(char **words)
{
	struct rusage usage;
	int status;

	if (!words[0])
		errx(2, "a command is empty");

	pid_t pid = fork();

	if (pid == 0) {
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		execvp(words[0], words);
		err(1, "%s", words[0]);
	}
	if (pid < 0 || wait4(pid, &status, 0, &usage) < 0)
		err(1, "cannot run %s", words[0]);
	if (status)
		errx(1, "%s failed, so its time would mean nothing", words[0]);
	return (double)usage.ru_maxrss;
}

static void measure(struct command *command, long round)
{
	if (command->prepare)
		run(command->prepare);

	double start = clock_now();

	command->kibibytes[round] = run(command->words);
	command->milliseconds[round] = (clock_now() - start) * 1000;
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double median(double *samples, long count)
{
	qsort(samples, (size_t)count, sizeof(*samples), compare);
	return samples[count / 2];
}

static long split(char **words)
{
	long count = 1;

	for (commands[0].words = words; *words; words++) {
		struct command *last = &commands[count - 1];

		if (strcmp(*words, "++") == 0) {
			last->prepare = last->words;
			last->words = words + 1;
			*words = NULL;
		} else if (strcmp(*words, "::") == 0) {
			if (count == COMMANDS_MAX)
				errx(2, "at most %d commands can be compared", COMMANDS_MAX);
			commands[count++].words = words + 1;
			*words = NULL;
		}
	}
	return count;
}

int main(int argc, char **argv)
{
	long rounds = argc > 2 ? strtol(argv[1], NULL, 10) : 0;

	if (rounds < 1 || rounds > ROUNDS_MAX)
		errx(2, "give 1 to %d rounds, and then the commands", ROUNDS_MAX);

	long count = split(argv + 2);

	for (long i = 0; i < WARM_UP_ROUNDS * count; i++)
		measure(&commands[i % count], 0);
	for (long round = 0; round < rounds; round++)
		for (long i = 0; i < count; i++)
			measure(&commands[(round + i) % count], round);
	for (long i = 0; i < count; i++)
		printf("%.3f %.0f\n", median(commands[i].milliseconds, rounds),
		       median(commands[i].kibibytes, rounds));
	return 0;
}
