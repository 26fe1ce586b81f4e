"""The check that a written file must pass, in its real runtime, before it gets its name."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from leafmobile.artifacts.card import Precision
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.frontend.trace import trace
from leafmobile.compiler.ir.execute import Batch, answer
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.diagnose import worst_layers
from leafmobile.data.examples import BATCH_SIZE, Examples, in_batches
from leafmobile.imaging.pixels import Pixels, probe_images
from leafmobile.inference.model import Model, load
from leafmobile.models.classifier import to_images
from leafmobile.scoring.answers import Answers, Thresholds
from leafmobile.scoring.parity import Limits, Parity
from leafmobile.util.errors import LeafmobileError
from leafmobile.util.progress import track

FP32_TOLERANCE = 1e-3
INT8_ADVICE = "Train for longer, or use --precision fp16."


class GateError(LeafmobileError):
    """The file's answers are too far from the model's."""


class Gate:
    """For the files written from one graph."""

    def __init__(
        self, run: RunFolder, graph: Graph, precision: Precision, examples: Examples | None, limits: Limits
    ) -> None:
        self._card = run.card()
        self._network: Any = run.network()
        self._graph, self._int8, self._examples, self._limits = graph, precision == "int8", examples, limits
        if precision == "fp32":
            self._limits = replace(limits, largest_probability_change=FP32_TOLERANCE)
        # Made-up images are no fair test of quantisation, so there a file answers to its own graph.
        self._against_graph = self._int8 and not examples
        self.reference = "quantised graph" if self._against_graph else "float model"
        self.material = "photos" if examples else "made-up images"

    def check(self, path: Path, verbose: bool) -> Parity:
        parity = self._parity(load(path, verbose=verbose))
        # On made-up images the best two answers are often level, so which comes first says nothing.
        limits = self._limits if self._examples else replace(self._limits, agreement=0, box_agreement=0)
        if breaches := limits.breaches(parity):
            raise GateError(f"Against the {self.reference}, {' and '.join(breaches)}. {self._advice}")
        if self._int8:
            self._require_sound_quantisation()
        return parity

    def _parity(self, file: Model) -> Parity:
        answers = Answers.joined(map(file.answer, self._batches(f"Checking {file.path.name}")))
        return Parity.between(self._expected, answers, *self._known)

    @property
    def _known(self) -> tuple[np.ndarray | None, Thresholds | None]:
        """Made-up images have no class, and nothing to be sure of."""
        return (self._examples.targets, self._card.thresholds) if self._examples else (None, None)

    def _as_batch(self, pixels: Pixels) -> Batch:
        return to_images(pixels)

    def _require_sound_quantisation(self) -> None:
        """Fewer photos, or none, must not let through what the whole validation split showed to be poor."""
        recorded = self._card.int8_parity
        if recorded is None or len(self._examples or ()) >= recorded.count:
            return
        if breaches := self._limits.breaches(recorded):
            raise GateError(
                f"On the run's {recorded.count} validation photos, as measured after training, "
                f"{' and '.join(breaches)}. {INT8_ADVICE}"
            )

    @cached_property
    def _expected(self) -> Answers:
        batches = self._batches(f"Running the {self.reference}")
        if self._against_graph:
            return Answers.joined(answer(self._graph, to_images(pixels)) for pixels in batches)
        return Answers.joined(map(self._network.answer, batches))

    def _batches(self, description: str) -> Iterator[Pixels]:
        if self._examples:
            return track(self._examples.batches(), description, math.ceil(len(self._examples) / BATCH_SIZE))
        return iter(in_batches(probe_images(self._card.preprocessing)))

    @cached_property
    def _advice(self) -> str:
        if not (self._int8 and self._examples):
            return "Try another --target or --precision."
        batch = self._as_batch(self._examples.pixels(np.linspace(0, len(self._examples) - 1, 8, dtype=int)))
        layers = ", ".join(worst_layers(trace(self._network, self._card.boxes), self._graph, batch))
        return f"These layers lose most signal to noise: {layers}. {INT8_ADVICE}"
