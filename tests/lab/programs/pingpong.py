#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Two ranks swap 8 MiB through mpi4py, which loads its MPI only as it runs.

Usage: pingpong.py [SECONDS], for which it then keeps its connections.
"""
import importlib
import sys
import time

world = importlib.import_module("mpi4py.MPI").COMM_WORLD
peer, received = 1 - world.rank, bytearray(1 << 20)
for _ in range(8):
    world.Sendrecv(bytes([world.rank]) * len(received), peer, recvbuf=received, source=peer)
    assert received == bytes([peer]) * len(received)
if world.rank == 0:
    print("2 ranks swapped 8 MiB")
time.sleep(int(sys.argv[1]) if sys.argv[1:] else 0)
