"""The budget, and what a candidate's file costs, which is measured before it is trained."""

import time
from collections.abc import Sequence
from pathlib import Path

import torch
from pydantic import BaseModel

from leafmobile.artifacts.exported_file import write_exported
from leafmobile.bench.phone import CORES, run_on_phone
from leafmobile.bench.untrained import untrained_card, untrained_int8_graph, untrained_network
from leafmobile.compiler.cost import instructions
from leafmobile.compiler.signature import Preprocessing
from leafmobile.compiler.targets import find_target
from leafmobile.imaging.pixels import probe_images
from leafmobile.models import build_network
from leafmobile.report import units
from leafmobile.searching.space import Candidate
from leafmobile.training.hardware import best_hardware
from leafmobile.util.files import remove, size_on_disk

TRAINED_CARD_BYTES = 4000
"""What training adds to the card in a file: its scores, settings and sample of hashes."""
_TIMED_PHOTOS = 16


class Cost(BaseModel):
    bytes: int
    milliseconds: float | None = None
    """The emulated core's estimate, where the budget is in milliseconds."""

    def __str__(self) -> str:
        latency = f" and {units.milliseconds(self.milliseconds)}" if self.milliseconds else ""
        return f"{self.bytes:,} bytes{latency}"


class Budget(BaseModel):
    """For an int8 file of `target`."""

    max_bytes: int | None
    max_ms: float | None
    core: str
    target: str

    def room(self, cost: Cost) -> float:
        """The share by which a file could still grow. It is negative where the file does not fit."""
        pairs = [(self.max_bytes, cost.bytes), (self.max_ms, cost.milliseconds)]
        return min(limit / spent - 1 for limit, spent in pairs if limit and spent)

    def cost_of(self, file: Path, size: int, extra_bytes: int = 0) -> Cost:
        photo = probe_images(Preprocessing.stretch(size))[:1]
        estimate = run_on_phone(file, self.core, photo).milliseconds if self.max_ms else None
        return Cost(bytes=size_on_disk(file) + extra_bytes, milliseconds=estimate and estimate.estimate)

    def __str__(self) -> str:
        size = [f"{self.max_bytes:,} bytes"] if self.max_bytes else []
        latency = [f"{self.max_ms:g} ms on an emulated {CORES[self.core].name}"] if self.max_ms else []
        return " and ".join(size + latency)


def untrained_cost(
    candidate: Candidate, labels: Sequence[str], budget: Budget, folder: Path
) -> tuple[Cost, int]:
    """The cost of a file with random weights and no float fallback, and its estimated instructions."""
    network = untrained_network(candidate.arch, len(labels), candidate.size, candidate.options)
    graph, target = untrained_int8_graph(network), find_target(budget.target)
    file = folder / f"untrained{target.suffix}"
    remove(file)
    write_exported(target, graph, untrained_card(candidate.arch, network, labels), "int8", file)
    return budget.cost_of(file, candidate.size, TRAINED_CARD_BYTES), round(instructions(graph))


def seconds_per_photo(candidate: Candidate, classes: int) -> float:
    """Of a forward and a backward pass on this machine."""
    hardware = best_hardware()
    network = build_network(candidate.arch, classes, candidate.size, options=candidate.options)
    network.to(hardware.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    images = torch.rand(_TIMED_PHOTOS, candidate.size, candidate.size, 3, device=hardware.device)

    def timed_step() -> float:
        started = time.perf_counter()
        with hardware.forward_pass():
            loss = network.activations(255 * images.permute(0, 3, 1, 2)).logits.sum()
        loss.backward()
        loss.item()  # waits for a GPU
        return time.perf_counter() - started

    return min(timed_step() for _ in range(3)) / _TIMED_PHOTOS
