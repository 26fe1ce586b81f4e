"""The processes that `torchrun` starts for one training. A process on its own is a team of one."""

import atexit
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed, nn

from leafmobile.errors import LeafmobileError
from leafmobile.progress import console

T = TypeVar("T")

# The others wait this long while the leader prepares int8. They notice at once if it stops.
_PATIENCE = timedelta(hours=2)


def size() -> int:
    return distributed.get_world_size() if _joined() else 1


def rank() -> int:
    return distributed.get_rank() if _joined() else 0


def leads() -> bool:
    """Only the leader reads and writes the run folder."""
    return rank() == 0


@contextmanager
def joined() -> Iterator[None]:
    """Meet the other processes, if there are any. Only the leader's progress is shown."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not _joined():
        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        distributed.init_process_group(backend, timeout=_PATIENCE)
        atexit.register(distributed.destroy_process_group)
    was_quiet, console.quiet = console.quiet, console.quiet or not leads()
    try:
        yield
    except RuntimeError as error:
        if not (_joined() and "gloo" in str(error)):  # gloo has no exception class of its own
            raise
        raise LeafmobileError(
            "Another process of this training has stopped. Mend what it reported, then add --resume."
        ) from error
    finally:
        console.quiet = was_quiet


def from_leader(compute: Callable[[], T]) -> T:
    """The leader computes a value, and all return it."""
    parcel: list[Any] = [compute() if leads() else None]
    if _joined():
        distributed.broadcast_object_list(parcel)
    return parcel[0]


def from_all(value: T) -> list[T]:
    """Each process's value, by rank."""
    values = [value] * size()
    if _joined():
        distributed.all_gather_object(values, value)
    return values


def in_parallel(module: nn.Module) -> nn.Module:
    """All start from the leader's weights, and average their gradients."""
    return nn.parallel.DistributedDataParallel(module) if _joined() else module


def copy_leaders_buffers(module: nn.Module) -> None:
    if _joined():
        for buffer in module.buffers():
            distributed.broadcast(buffer, src=0)


def _joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()
