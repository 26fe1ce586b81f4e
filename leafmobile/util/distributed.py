"""The processes that `torchrun` starts for one training. Without it, there is one."""

import atexit
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed as dist
from torch import nn

from leafmobile.util.errors import LeafmobileError
from leafmobile.util.progress import console

T = TypeVar("T")

# The others wait this long while the main process prepares int8. They notice at once if it stops.
_TIMEOUT = timedelta(hours=2)


def world_size() -> int:
    return dist.get_world_size() if _initialized() else 1


def rank() -> int:
    return dist.get_rank() if _initialized() else 0


def is_main_process() -> bool:
    """Only the main process reads and writes the run folder."""
    return rank() == 0


@contextmanager
def process_group() -> Iterator[None]:
    """Meet the other processes, if there are any. Only the main process's progress is shown."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not _initialized():
        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        dist.init_process_group(backend, timeout=_TIMEOUT)
        atexit.register(dist.destroy_process_group)
    was_quiet, console.quiet = console.quiet, console.quiet or not is_main_process()
    try:
        yield
    except RuntimeError as error:
        if not (_initialized() and "gloo" in str(error)):  # gloo has no exception class of its own
            raise
        raise LeafmobileError(
            "Another process of this training has stopped. Mend what it reported, then add --resume."
        ) from error
    finally:
        console.quiet = was_quiet


def broadcast(compute: Callable[[], T]) -> T:
    """The main process computes a value, and all return it."""
    objects: list[Any] = [compute() if is_main_process() else None]
    if _initialized():
        dist.broadcast_object_list(objects)
    return objects[0]


def all_gather(value: T) -> list[T]:
    """Each process's value, by rank."""
    values = [value] * world_size()
    if _initialized():
        dist.all_gather_object(values, value)
    return values


def data_parallel(module: nn.Module) -> nn.Module:
    """All start from the main process's weights, and average their gradients."""
    return nn.parallel.DistributedDataParallel(module) if _initialized() else module


def broadcast_buffers(module: nn.Module) -> None:
    if _initialized():
        for buffer in module.buffers():
            dist.broadcast(buffer, src=0)


def _initialized() -> bool:
    return dist.is_available() and dist.is_initialized()
