"""Moves data through a library, and prints a hash of what comes back. Usage: python3 libraries.py NAME"""
import hashlib
import os
import sys

import numpy as np

digest = hashlib.sha256()
arrays = [np.random.default_rng(seed).integers(0, 1000, (3 + seed) << 20, dtype=np.int32) for seed in range(4)]


def note(array):
    digest.update(np.ascontiguousarray(array))


def pytorch():
    """A DataLoader forks its workers after CUDA has started, and a graph is captured between the copies."""
    import torch
    static = torch.from_numpy(arrays[0]).cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = static * 3 + 1
    side = torch.cuda.Stream()
    for batch in torch.utils.data.DataLoader(arrays * 3, batch_size=None, num_workers=2):
        static.copy_(batch[:len(static)], non_blocking=True)
        graph.replay()
        note(result.cpu().numpy())
        with torch.cuda.stream(side):
            note((batch.cuda(non_blocking=True) ^ 5).cpu().numpy())
        torch.cuda.empty_cache()


def nccl():
    """Two ranks can share one GPU if each seems to be on a host of its own."""
    import tempfile

    import torch
    import torch.distributed as dist
    store = os.path.join(tempfile.mkdtemp(), "store")
    child = os.fork()
    rank = int(child == 0)
    os.environ.update(NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    dist.init_process_group("nccl", init_method=f"file://{store}", rank=rank, world_size=2)
    for array in arrays:
        summed = torch.from_numpy(array + rank).cuda()
        dist.all_reduce(summed)
        note(summed.cpu().numpy())
    dist.destroy_process_group()
    if rank == 1:
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0


def cupy():
    import cupy as cp
    cp.cuda.set_allocator(None)
    for array in arrays * 3:
        on_gpu = cp.empty(array.shape, array.dtype)
        on_gpu.set(array)
        note((on_gpu * 3 + 1).get())


def jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    for array in arrays * 3:
        note(jax.device_put(array, jax.devices("gpu")[0]) * 3 + 1)


globals()[sys.argv[1]]()
print(digest.hexdigest())
