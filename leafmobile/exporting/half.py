"""The part of the gate for a file that allows fp16. This machine may well compute it in fp32."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from leafmobile.compiler.cost import instructions
from leafmobile.compiler.ir.execute import run_as_file
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.ir.half import HalfExecution
from leafmobile.compiler.passes.half import for_half
from leafmobile.compiler.verify import OutputError, Runner
from leafmobile.emulator.cores import CORES, Core
from leafmobile.emulator.installation import is_set_up
from leafmobile.emulator.qemu import answers
from leafmobile.exporting.files import GateError, HalfProof
from leafmobile.util.errors import InputError

SIMULATED_INSTRUCTIONS, EMULATED_INSTRUCTIONS = 1e9, 2e7
"""How many images each takes is set by these, which keep it to a few seconds."""
SIMULATED_IMAGES, EMULATED_IMAGES, COUNTED_PHOTOS = (2, 16), (1, 4), (16, 48)
"""The fewest and the most."""
ROUNDING = 0.01
"""What the emulated core may add to twice the worst error of the simulation."""


def prove_half(
    graph: Graph,
    path: Path,
    cores: Sequence[str],
    inputs: Sequence[np.ndarray],
    model: Runner,
    file: Runner,
    wrap: Callable[[Runner], Runner],
    tolerance: float,
) -> HalfProof:
    """`file` has passed in fp32. `wrap` makes a runner's outputs those that are judged."""
    inputs = [each[: simulated_images(graph)] for each in inputs]
    expected = wrap(model)(*inputs)
    in_fp32 = _errors(expected, wrap(file)(*inputs))
    simulated = _errors(expected, wrap(simulation(graph))(*inputs))
    # In int8, fp16's small changes round the later layers otherwise, which is as good as another draw.
    _require_within(simulated, np.maximum(2 * in_fp32.mean(0), tolerance), "simulated")
    if not is_set_up():
        return HalfProof(len(simulated), 0)
    # Where rounding moves the answers most, so does a fault.
    chosen = np.argsort(-simulated.sum(1))[: _affordable(graph, EMULATED_INSTRUCTIONS, EMULATED_IMAGES)]
    limits = 2 * np.maximum(simulated, in_fp32).max(0) + ROUNDING
    inputs, expected = (tuple(each[chosen] for each in arrays) for arrays in (inputs, expected))
    for core in (CORES[name] for name in cores):
        emulated = wrap(partial(_on_core, graph, path, core))(*inputs)
        _require_within(_errors(expected, emulated), limits, f"on an emulated {core.name}")
    return HalfProof(len(simulated), len(chosen))


def simulation(graph: Graph) -> Runner:
    return partial(run_as_file, for_half(graph), kind=HalfExecution)


def simulated_images(graph: Graph) -> int:
    return _affordable(graph, SIMULATED_INSTRUCTIONS, SIMULATED_IMAGES)


def counted_photos(graph: Graph) -> int:
    """How many are simulated to see whether they stay sure."""
    return _affordable(graph, SIMULATED_INSTRUCTIONS, COUNTED_PHOTOS)


def _affordable(graph: Graph, allowance: float, bounds: tuple[int, int]) -> int:
    return int(np.clip(allowance / instructions(graph), *bounds))


def _on_core(graph: Graph, path: Path, core: Core, *inputs: np.ndarray) -> tuple[np.ndarray, ...]:
    """In the graph's shapes. The emulated ExecuTorch gives each output as a row."""
    try:
        outputs = zip(graph.outputs, answers(path, core, *inputs), strict=True)
    except InputError as error:
        raise GateError(f"In fp16, it did not run on an emulated {core.name}.") from error
    return tuple(values.reshape(-1, *graph.shape(name)[1:]) for name, values in outputs)


def _errors(expected: Sequence[np.ndarray], actual: Sequence[np.ndarray]) -> np.ndarray:
    """A row for each image, and a column for each output."""
    return np.transpose(
        [
            [OutputError.between(*pair).largest for pair in zip(*outputs, strict=True)]
            for outputs in zip(expected, actual, strict=True)
        ]
    )


def _require_within(errors: np.ndarray, limits: np.ndarray, where: str) -> None:
    for error, limit in zip(errors.mean(0), limits, strict=True):
        if not error <= limit:  # a NaN fails too
            raise GateError(f"In fp16, {where}, an output is off by {error:.2g} (limit {limit:.2g}).")
