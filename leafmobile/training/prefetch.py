"""Drawing training batches ahead of the device that will learn from them."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from leafmobile.compiler.signature import Signature
from leafmobile.tasks.learner import Objective, TrainingBatch

MOST_WORKERS = 12


class Draw(NamedTuple):
    """One batch to make. With a seed of its own, it is the same whichever process makes it, and whenever."""

    indices: np.ndarray
    seed: Sequence[int]


class HostBatch:
    """It travels as arrays. As tensors it would need shared memory, of which a container has 64 MB."""

    def __init__(self, batch: TrainingBatch) -> None:
        self._input_count = len(batch.inputs)
        self._parts: Sequence[np.ndarray | Tensor] = [
            np.ascontiguousarray(each) for each in (*batch.inputs, *batch.targets)
        ]
        self._is_pinned = False

    def pin_memory(self) -> Self:
        """DataLoader calls this, in a thread of its own."""
        self._parts, self._is_pinned = [torch.as_tensor(each).pin_memory() for each in self._parts], True
        return self

    def to(self, device: torch.device, signature: Signature) -> tuple[list[Tensor], list[Tensor]]:
        """The inputs and the targets. Photos cross as bytes, and become floats on the device."""
        parts = [torch.as_tensor(each).to(device, non_blocking=self._is_pinned) for each in self._parts]
        inputs = [
            values.permute(0, 3, 1, 2).float() if spec.preprocessing else values
            for spec, values in zip(signature.inputs, parts[: self._input_count], strict=True)
        ]
        return inputs, parts[self._input_count :]


def worker_count(device: torch.device) -> int:
    """None where the processor trains, since it has no idle cores. Workers are forked, which takes Linux."""
    if device.type == "cpu" or sys.platform != "linux":
        return 0
    cores = len(os.sched_getaffinity(0)) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return max(1, min(cores - 1, MOST_WORKERS))


class Prefetcher:
    """Its workers last as long as it does."""

    def __init__(self, objective: Objective, device: torch.device) -> None:
        self._draws: list[Draw] = []
        workers = worker_count(device)
        self._loader = DataLoader(
            _Batches(objective),
            batch_size=None,
            sampler=self._draws,
            collate_fn=HostBatch,  # type: ignore[arg-type]  # with no batch size, it is given one item
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            persistent_workers=workers > 0,
            pin_memory=device.type == "cuda",
            # It would otherwise draw from the generator that dropout uses, and only when workers start.
            generator=torch.Generator(),
        )

    def batches(self, draws: Sequence[Draw]) -> Iterator[HostBatch]:
        """In the order of the draws."""
        self._draws[:] = draws
        threads = cv2.getNumThreads()
        cv2.setNumThreads(1)  # a forked worker would wait forever for OpenCV's threads, which it lacks
        try:
            return iter(self._loader)
        finally:
            cv2.setNumThreads(threads)


class _Batches(Dataset):
    def __init__(self, objective: Objective) -> None:
        self._objective = objective

    def __getitem__(self, draw: Draw) -> TrainingBatch:
        return self._objective.draw(draw.indices, np.random.default_rng(draw.seed))
