"""Spreads heat over a plate that MPI ranks share by rows: mpiexec -n 2 python halo.py."""

import usmcl
from mpi4py import MPI

ROWS, COLUMNS, STEPS = 64, 64, 50  # each rank has this many rows, and a halo row on either side

world = MPI.COMM_WORLD
above = world.rank - 1 if world.rank > 0 else MPI.PROC_NULL
below = world.rank + 1 if world.rank < world.size - 1 else MPI.PROC_NULL

ctx = usmcl.Context()
prog = ctx.build("""
    kernel void spread(global float *next, global const float *now, int columns) {
        size_t i = get_global_id(1) * columns + get_global_id(0);
        next[i] = (now[i - columns] + now[i + columns] + now[i - 1] + now[i + 1]) / 4;
    }""")
now, following = (ctx.zeros((ROWS + 2, COLUMNS), "f4", kind="host") for _ in range(2))
if world.rank == 0:
    now.numpy()[ROWS - 8 : ROWS + 1, 24:40] = 100

for _ in range(STEPS):
    rows = now.numpy()  # waits for the kernel; MPI then reads and writes the array itself
    world.Sendrecv(rows[1], dest=above, recvbuf=rows[-1], source=below)
    world.Sendrecv(rows[-2], dest=below, recvbuf=rows[0], source=above)
    prog.spread(following, now, COLUMNS, size=(COLUMNS - 2, ROWS), offset=(1, 1))
    now, following = following, now

for rank, heat in enumerate(world.gather(now.numpy()[1:-1].sum()) or []):
    print(f"heat on rank {rank}: {heat:.3f}")
