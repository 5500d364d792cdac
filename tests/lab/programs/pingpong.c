// SPDX-License-Identifier: MIT
/*
 * An MPI program: each rank of the first half swaps 8 MiB, or the given number, with its
 * counterpart in the second half, and checks what arrives. Usage: pingpong [MIB [SECONDS]],
 * where the second is how long it then keeps its connections.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char sent[1 << 20], received[1 << 20];

static void swap_block(int rank, int peer)
{
	memset(sent, rank + 1, sizeof(sent));
	memset(received, 0, sizeof(received));
	MPI_Sendrecv(sent, sizeof(sent), MPI_BYTE, peer, 0, received, sizeof(received), MPI_BYTE,
		     peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	memset(sent, peer + 1, sizeof(sent));
	if (memcmp(sent, received, sizeof(sent)) != 0)
		MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
	long blocks = argc > 1 ? strtol(argv[1], NULL, 10) : 8;
	int rank, size;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);

	int half = size / 2;

	for (long i = 0; i < blocks && rank < 2 * half; i++)
		swap_block(rank, (rank + half) % (2 * half));
	if (rank == 0)
		printf("%d ranks swapped %ld MiB\n", size, blocks);
	sleep(argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0);
	return MPI_Finalize();
}
