"""The check that a written file must pass, in its real runtime, before it gets its name."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.exported_file import open_exported
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.ir.execute import run_as_file, to_batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.diagnose import worst_layers
from leafmobile.compiler.runtimes.runtime import Session
from leafmobile.compiler.targets import Target
from leafmobile.compiler.verify import MismatchError, Runner, verify
from leafmobile.data.examples import BATCH_SIZE, Examples, in_batches
from leafmobile.imaging.pixels import Pixels, probe_images
from leafmobile.models.classifier import Classifier
from leafmobile.models.stored import load_network
from leafmobile.scoring.parity import Limits, Parity
from leafmobile.tasks import TASKS
from leafmobile.tasks.task import ParitySample
from leafmobile.util.errors import LeafmobileError
from leafmobile.util.progress import track

FP32_TOLERANCE = 1e-3
OTHER_FORMAT = "Try another --target or --precision."


class GateError(LeafmobileError):
    """The file's answers are too far from the model's."""


class Gate:
    """For the files written from one graph."""

    def __init__(
        self,
        run: RunFolder,
        card: Card,
        graph: Graph,
        precision: Precision,
        examples: Examples | None,
        limits: Limits,
    ) -> None:
        self._card = card
        self._task, self._network = TASKS[self._card.task], load_network(run)
        self._graph, self._precision, self._examples, self._limits = graph, precision, examples, limits
        self._int8 = precision == "int8"
        if precision == "fp32":
            self._limits = replace(limits, largest_probability_change=FP32_TOLERANCE)
        # Made-up images are no fair test of quantisation, so there a file answers to its own graph.
        self._against_graph = self._int8 and not examples
        self.reference = "quantised graph" if self._against_graph else "float model"
        self.material = "photos" if examples else "made-up images"

    def check(self, target: Target, path: Path, verbose: bool) -> Parity:
        _, session = open_exported(target, path, verbose=verbose)
        parity = self._parity(self._revealing(session))
        # On made-up images the best two answers are often level, so which comes first says nothing.
        limits = self._limits if self._examples else replace(self._limits, agreement=0, box_agreement=0)
        if breaches := limits.breaches(parity):
            raise GateError(f"Against the {self.reference}, {' and '.join(breaches)}. {self._advice(parity)}")
        if self._int8:
            self._require_sound_quantisation()
        if self._precision == "fp32":
            self._verify_every_output(session)
        return parity

    def _require_sound_quantisation(self) -> None:
        """Fewer photos, or none, must not let through what the whole validation split showed to be poor."""
        recorded = self._card.int8_parity
        if recorded is None or len(self._examples or ()) >= recorded.count:
            return
        if breaches := self._limits.breaches(recorded):
            raise GateError(
                f"On the run's {recorded.count} validation photos, as measured after quantising, "
                f"{' and '.join(breaches)}. {self._limits.advice(recorded)}"
            )

    @cached_property
    def _parity(self) -> Callable[[Runner], Parity]:
        reference = partial(run_as_file, self._graph) if self._against_graph else self._network.run
        # Made-up images have no class, and nothing to be sure of.
        known = (self._examples.targets, self._card.thresholds) if self._examples else ()
        return self._task.parity_with(
            self._revealing(reference), self._card, ParitySample(self._batches, *known)
        )

    def _revealing(self, runner: Runner) -> Runner:
        """Made-up images are unfamiliar, and their flattened probabilities would hide a fault in a head."""
        if self._examples or not isinstance(network := self._network, Classifier):
            return runner
        return lambda *inputs: network.flattening.undo(*runner(*inputs))

    def _verify_every_output(self, session: Session) -> None:
        inputs = self._task.network_inputs(self._card, next(self._batches("Checking every output")))
        try:
            verify(self._graph.signature, self._network.run, session, [inputs], FP32_TOLERANCE)
        except MismatchError as error:
            raise GateError(f"{error} {OTHER_FORMAT}") from error

    def _batches(self, description: str) -> Iterator[Pixels]:
        if self._examples:
            return track(self._examples.batches(), description, math.ceil(len(self._examples) / BATCH_SIZE))
        return iter(in_batches(probe_images(self._card.preprocessing)))

    def _advice(self, parity: Parity) -> str:
        if not (self._int8 and self._examples):
            return OTHER_FORMAT
        return f"These layers lose most signal to noise: {self._worst_layers}. {self._limits.advice(parity)}"

    @cached_property
    def _worst_layers(self) -> str:
        assert self._examples
        pixels = self._examples.pixels(np.linspace(0, len(self._examples) - 1, 8, dtype=int))
        batch = to_batch(self._graph.signature, self._task.network_inputs(self._card, pixels))
        return ", ".join(worst_layers(self._network.trace(), self._graph, batch))
