"""Post-training quantisation: calibration, then costlier passes for as long as the error stays too high."""

from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import torch

from leafmobile.compiler.ir.execute import Batch, run
from leafmobile.compiler.ir.graph import WEIGHTED, Graph
from leafmobile.compiler.quantize.calibrate import calibrate
from leafmobile.compiler.quantize.placement import fall_back_to_float
from leafmobile.compiler.quantize.sensitivity import rounding_noise
from leafmobile.compiler.quantize.tune import tune
from leafmobile.compiler.verify import OutputError
from leafmobile.util.progress import note

CALIBRATION_BATCHES = 8
TRIAL_BATCHES = 12
TUNING_STEPS = 120

# Mean errors, as `OutputError` has them. Both are low, since unseen inputs give a larger error.
TUNE_ABOVE = 0.005
FALL_BACK_ABOVE = 0.025

FALLBACK_ROUNDS = 6
NOISE_REMOVED_PER_ROUND = 0.6
# Accept a slower graph only if it cuts the error by at least 15%.
LEAST_GAIN = 0.15


class _Candidate(NamedTuple):
    graph: Graph
    error: float


def quantize(float_graph: Graph, calibration: Iterable[Batch]) -> Graph:
    """An int8 graph that is fitted to these batches. An iterator must be endless; a list is repeated."""
    note("Calibrating int8.")
    stream = calibration if isinstance(calibration, Iterator) else cycle(calibration)
    batches = list(islice(stream, CALIBRATION_BATCHES))
    passes = _Passes(float_graph, stream)
    calibrated = passes.measure(calibrate(float_graph, batches), "Calibrated")
    tuned = passes.tune(calibrated)
    if tuned.error > FALL_BACK_ABOVE:
        equalised = calibrate(float_graph, batches, within_budget=False)
        if equalised.nodes != calibrated.graph.nodes:
            calibrated = passes.measure(equalised, "Equalised throughout")
            tuned = _choose(faster=tuned, slower=passes.tune(calibrated))
    # From the untuned graph: tuned biases make up for the very roundings that float fallback removes.
    if tuned.error > FALL_BACK_ABOVE and (mixed := passes.fall_back(calibrated)) is not calibrated:
        tuned = _choose(faster=tuned, slower=passes.tune(mixed))
    return tuned.graph


def _choose(faster: _Candidate, slower: _Candidate) -> _Candidate:
    return slower if slower.error <= (1 - LEAST_GAIN) * faster.error else faster


class _Passes:
    def __init__(self, float_graph: Graph, batches: Iterator[Batch]) -> None:
        self._float_graph, self._batches = float_graph, batches
        self._trial = list(islice(batches, TRIAL_BATCHES))
        self._expected = self._main_outputs(float_graph)

    def measure(self, graph: Graph, name: str) -> _Candidate:
        error = max(each.mean for each in map(OutputError.between, self._expected, self._main_outputs(graph)))
        note(f"{name}: the outputs are {error:.2%} from float's.")
        return _Candidate(graph, error)

    def tune(self, start: _Candidate) -> _Candidate:
        has_biases = any(node.quantized and node.op in WEIGHTED for node in start.graph.nodes)
        if start.error <= TUNE_ABOVE or not has_biases:
            return start
        tuned = self.measure(tune(self._float_graph, start.graph, self._batches, TUNING_STEPS), "Tuned")
        return tuned if tuned.error < start.error else start

    def fall_back(self, start: _Candidate) -> _Candidate:
        best = latest = start
        for _ in range(FALLBACK_ROUNDS):
            graph = fall_back_to_float(latest.graph, self._noisiest_tensors(latest.graph))
            latest = self.measure(graph, f"With {len(graph.float_layers())} layers in float")
            best = _choose(faster=best, slower=latest)
            if best.error <= FALL_BACK_ABOVE:
                break
        return best

    def _main_outputs(self, graph: Graph) -> list[np.ndarray]:
        outputs = zip(graph.signature.outputs, *(run(graph, batch) for batch in self._trial), strict=True)
        return [torch.cat(parts).numpy() for spec, *parts in outputs if not spec.auxiliary]

    def _noisiest_tensors(self, graph: Graph) -> list[str]:
        noise = rounding_noise(graph, list(islice(self._batches, 2)))
        ranked = sorted(noise, key=noise.__getitem__, reverse=True)
        running_total = np.cumsum([noise[name] for name in ranked])
        return ranked[: 1 + np.searchsorted(running_total, NOISE_REMOVED_PER_ROUND * sum(noise.values()))]
