"""Preparing int8 at the end of training: calibration, then dearer remedies for as long as it falls short."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leafmobile.compiler.ir.execute import Batch, answer
from leafmobile.compiler.ir.graph import WEIGHTED, Graph
from leafmobile.compiler.quantize.calibrate import calibrate
from leafmobile.compiler.quantize.placement import spare
from leafmobile.compiler.quantize.sensitivity import rounding_noise
from leafmobile.compiler.quantize.tune import tune
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.parity import Parity
from leafmobile.util.progress import note

CALIBRATION_BATCHES = 8
TRIAL_BATCHES = 12
TUNING_STEPS = 120

# Shares of probability moved. Both lie well inside the export gate, since unseen photos move more.
TUNE_ABOVE = 0.005
SPARE_ABOVE = 0.025

SPARING_ROUNDS = 6
NOISE_SPARED_PER_ROUND = 0.6
# A slower graph must cut the probability moved to this share at most.
DEARER_MUST_LEAVE = 0.85


class _Candidate(NamedTuple):
    graph: Graph
    moved: float


def prepare_int8(float_graph: Graph, draw_batch: Callable[[], Batch]) -> Graph:
    """`draw_batch` gives a fresh batch of training images each time."""
    note("Calibrating int8 on training photos.")
    batches = [draw_batch() for _ in range(CALIBRATION_BATCHES)]
    remedies = _Remedies(float_graph, draw_batch)
    calibrated = remedies.judge(calibrate(float_graph, batches), "Calibrated")
    tuned = remedies.tune(calibrated)
    if tuned.moved > SPARE_ABOVE:
        equalised = calibrate(float_graph, batches, thrifty=False)
        if equalised.nodes != calibrated.graph.nodes:
            calibrated = remedies.judge(equalised, "Equalised throughout")
            tuned = _keep_cheaper_unless_beaten(tuned, remedies.tune(calibrated))
    # From the untuned graph: tuned biases make up for the very roundings that sparing removes.
    if tuned.moved > SPARE_ABOVE and (spared := remedies.spare(calibrated)) is not calibrated:
        tuned = _keep_cheaper_unless_beaten(tuned, remedies.tune(spared))
    return tuned.graph


def _keep_cheaper_unless_beaten(cheaper: _Candidate, dearer: _Candidate) -> _Candidate:
    return dearer if dearer.moved <= DEARER_MUST_LEAVE * cheaper.moved else cheaper


class _Remedies:
    def __init__(self, float_graph: Graph, draw_batch: Callable[[], Batch]) -> None:
        self._float_graph, self._draw_batch = float_graph, draw_batch
        self._trial = [draw_batch() for _ in range(TRIAL_BATCHES)]
        self._expected = self._answers(float_graph)

    def judge(self, graph: Graph, name: str) -> _Candidate:
        parity = Parity.between(self._expected, self._answers(graph))
        note(f"{name}, against float: {parity}.")
        return _Candidate(graph, parity.probability_moved)

    def tune(self, start: _Candidate) -> _Candidate:
        if start.moved <= TUNE_ABOVE or not any(
            node.int8 and node.op in WEIGHTED for node in start.graph.nodes
        ):
            return start
        tuned = self.judge(tune(self._float_graph, start.graph, self._draw_batch, TUNING_STEPS), "Tuned")
        return tuned if tuned.moved < start.moved else start

    def spare(self, start: _Candidate) -> _Candidate:
        best = latest = start
        for _ in range(SPARING_ROUNDS):
            graph = spare(latest.graph, self._noisiest_tensors(latest.graph))
            latest = self.judge(graph, f"With {len(graph.float_layers())} layers in float")
            best = _keep_cheaper_unless_beaten(best, latest)
            if best.moved <= SPARE_ABOVE:
                break
        return best

    def _answers(self, graph: Graph) -> Answers:
        return Answers.joined(answer(graph, batch) for batch in self._trial)

    def _noisiest_tensors(self, graph: Graph) -> list[str]:
        noise = rounding_noise(graph, [self._draw_batch(), self._draw_batch()])
        ranked = sorted(noise, key=noise.__getitem__, reverse=True)
        running_total = np.cumsum([noise[name] for name in ranked])
        return ranked[: 1 + np.searchsorted(running_total, NOISE_SPARED_PER_ROUND * sum(noise.values()))]
