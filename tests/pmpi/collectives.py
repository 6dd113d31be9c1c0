"""An mpi4py program that knows nothing of fabmark, and checks each collective against NumPy."""
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, ranks = comm.rank, comm.size

for step in range(30):
    n = (5, 40000)[step % 2]
    inputs = np.random.default_rng(step).integers(0, 1000, (ranks, ranks, n)).astype(np.float64)
    own = inputs[rank].copy()
    block, blocks = np.empty(n), np.empty((ranks, n))

    comm.Allreduce(own, blocks)
    assert (blocks == inputs.sum(0)).all()
    comm.Reduce(own, blocks, MPI.MIN, root=1)
    assert rank != 1 or (blocks == inputs.min(0)).all()
    comm.Reduce_scatter_block(own, block)
    assert (block == inputs.sum(0)[rank]).all()
    comm.Allgather(own[0], blocks)
    assert (blocks == inputs[:, 0]).all()
    comm.Alltoall(own, blocks)
    assert (blocks == inputs[:, rank]).all()
    comm.Bcast(own, root=0)
    assert (own == inputs[0]).all()
    comm.Barrier()
    assert comm.bcast({"step": step} if rank == 0 else None) == {"step": step}

    memory = MPI.Alloc_mem(8 * n)
    shared = np.frombuffer(memory, np.int64)
    shared[:] = rank
    comm.Allreduce(MPI.IN_PLACE, shared, MPI.MAX)
    assert (shared == ranks - 1).all()
    MPI.Free_mem(memory)
