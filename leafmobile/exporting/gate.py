"""The check that a written file must pass, in its real runtime, before it gets its name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.exported_file import open_exported
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.ir.execute import run_as_file, to_batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.diagnose import worst_layers
from leafmobile.compiler.quantize.half import allow_half, suits_half
from leafmobile.compiler.targets import Target
from leafmobile.compiler.verify import MismatchError, Runner, verify
from leafmobile.data.examples import BATCH_SIZE, in_batches
from leafmobile.exporting.files import GateError, HalfProof
from leafmobile.exporting.half import counted_photos, prove_half, simulated_images, simulation
from leafmobile.exporting.photos import RunPhotos
from leafmobile.exporting.sample import judged_batches, spread, spread_inputs
from leafmobile.imaging.pixels import Pixels, probe_images
from leafmobile.models.network import Network
from leafmobile.scoring.limits import Limits
from leafmobile.scoring.parity import Parity
from leafmobile.tasks import task_of
from leafmobile.tasks.task import Comparison
from leafmobile.util.progress import note

FP32_TOLERANCE = 1e-3
OTHER_FORMAT = "Try another --target or --precision."
# On made-up images the best two answers are often level, so which comes first says nothing.
_ON_MADE_UP_IMAGES = Limits(loss_points=100, agreement=0, box_agreement=0)


class QuantizationError(GateError):
    """On the run's own validation photos, which another int8 graph may be fitted to."""


class Proof(NamedTuple):
    checked_on: str
    parity: Parity
    """Against the float model."""
    graph_parity: Parity | None = None
    """Of an int8 file with no photos at hand: against its quantised graph, on made-up images."""
    half: HalfProof | None = None
    """Of a file that allows fp16 arithmetic."""


class Gate:
    """For the files of one network in one precision."""

    def __init__(
        self, network: Network, card: Card, precision: Precision, photos: RunPhotos, limits: Limits
    ) -> None:
        self._network, self._card, self._task = network, card, task_of(card)
        self._precision, self._photos = precision, photos.judged
        self._error = QuantizationError if photos.judged_are_own else GateError
        self._limits = limits if self._photos or precision == "int8" else _ON_MADE_UP_IMAGES
        if precision == "fp32":
            self._limits = replace(self._limits, largest_probability_change=FP32_TOLERANCE)

    @cached_property
    def float_graph(self) -> Graph:
        return self._network.trace()

    def with_half_if_sound(self, graph: Graph) -> Graph:
        """For a float graph."""
        if not suits_half(graph):
            return graph
        inputs = [each[: simulated_images(graph)] for each in self._some_inputs]
        if not (graph := allow_half(graph, to_batch(graph.signature, inputs))).allows_half:
            note("Its values do not suit fp16 arithmetic, so the .tflite computes in fp32.")
        return graph

    def check(self, graph: Graph, target: Target, path: Path, verbose: bool) -> Proof:
        """`graph` is what the file was written from."""
        card, session = open_exported(target, path, verbose=verbose)
        proof = self._check_here(graph, card, partial(_finite, session))
        if not graph.allows_half:
            return proof
        half = prove_half(
            graph,
            path,
            target.half_cores,
            self._some_inputs,
            self._network.run,
            session,
            self._unflattened,
            self._limits.probability_change,
        )
        self._check_sure_in_half(graph, card, session, proof.parity)
        return proof._replace(half=half)

    def _check_sure_in_half(self, graph: Graph, card: Card, file: Runner, parity: Parity) -> None:
        """What fp16 does to the sure answers of some photos is added, in proportion, to what the file did."""
        if not (self._photos and self._task.LABELS):
            return
        chosen = spread(self._photos, counted_photos(graph))
        batches = in_batches(self._photos.pixels(chosen))
        compared = self._task.compare_with(file, card, lambda _: batches)(simulation(graph))
        more_sure = compared.parity(card, [self._photos.photos[each] for each in chosen]).sure_change
        parity = replace(
            parity, sure_change=parity.sure_change + round(more_sure * parity.count / len(chosen))
        )
        if breaches := self._limits.breaches(parity):
            raise GateError(f"In fp16, simulated, {' and '.join(breaches)}.")

    def _check_here(self, graph: Graph, card: Card, file: Runner) -> Proof:
        if self._precision == "int8":
            # The run's own figures decide with photos too, so that every machine gives one verdict.
            recorded = card.int8_parity
            assert recorded
            if faults := self._faults(recorded, graph):
                who = "an earlier release" if recorded.expected_loss is None else "the run"
                raise QuantizationError(
                    f"By what {who} recorded on {recorded.count} validation photos, {faults}",
                    recorded,
                    self._limits.breached(recorded),
                )
            if not self._photos:
                return Proof("photos, as the run recorded", recorded, self._check_against(graph, file))
        parity = self._compare(self._unflattened(file)).parity(
            card, self._photos.photos if self._photos else None
        )
        if faults := self._faults(parity, graph):
            raise self._error(f"Against the float model, {faults}", parity, self._limits.breached(parity))
        if self._precision == "fp32":
            self._verify_every_output(graph, file)
        return Proof("photos" if self._photos else "made-up images", parity)

    def _faults(self, parity: Parity, graph: Graph) -> str:
        breaches = self._limits.breaches(parity)
        return f"{' and '.join(breaches)}. {self._advice(parity, graph)}" if breaches else ""

    def _check_against(self, graph: Graph, file: Runner) -> Parity:
        """Made-up images are no fair test of quantisation, but they show that a file computes its graph."""
        simulated = self._unflattened(partial(run_as_file, graph))
        parity = self._task.compare_with(simulated, self._card, self._batches)(
            self._unflattened(file)
        ).parity(self._card, None)
        # Even a runtime whose roundings all differ is only sqrt(2) times as far from the graph as float is.
        noise = self._compare(simulated).parity(self._card, None).change
        limits = replace(_ON_MADE_UP_IMAGES, probability_change=max(Limits.probability_change, 2 * noise))
        if breaches := limits.breaches(parity):
            raise GateError(
                f"Against the quantised graph, {' and '.join(breaches)}. {OTHER_FORMAT}",
                parity,
                limits.breached(parity),
            )
        return parity

    @cached_property
    def _compare(self) -> Callable[[Runner], Comparison]:
        return self._task.compare_with(self._unflattened(self._network.run), self._card, self._batches)

    def _unflattened(self, runner: Runner) -> Runner:
        """Made-up images are unfamiliar, and their flattened probabilities would hide a fault in a head."""
        return runner if self._photos else self._network.without_flattening(runner)

    @cached_property
    def _some_inputs(self) -> Sequence[np.ndarray]:
        """Photos from all over the set, or else made-up images."""
        if not self._photos:
            return self._task.network_inputs(self._card, probe_images(self._card.preprocessing)[:BATCH_SIZE])
        return spread_inputs(self._card, self._photos)

    def _verify_every_output(self, graph: Graph, file: Runner) -> None:
        inputs = self._task.network_inputs(self._card, next(self._batches("Checking every output")))
        try:
            verify(graph.signature, self._network.run, file, [inputs], FP32_TOLERANCE)
        except MismatchError as error:
            raise GateError(f"{error} {OTHER_FORMAT}") from error

    def _batches(self, description: str) -> Iterator[Pixels]:
        if self._photos:
            return judged_batches(self._card, self._photos, description, in_views=self._precision == "int8")
        return iter(in_batches(probe_images(self._card.preprocessing)))

    def _advice(self, parity: Parity, graph: Graph) -> str:
        if self._precision != "int8":
            return OTHER_FORMAT
        if not self._photos:
            return (
                f"Give --data the run's photos, for it to be quantised again. {self._limits.advice(parity)}"
            )
        batch = to_batch(graph.signature, spread_inputs(self._card, self._photos, 8))
        layers = ", ".join(worst_layers(self.float_graph, graph, batch))
        return f"These layers lose most signal to noise: {layers}. {self._limits.advice(parity)}"


def _finite(file: Runner, *inputs: np.ndarray) -> tuple[np.ndarray, ...]:
    outputs = file(*inputs)
    if not all(np.isfinite(each).all() for each in outputs):
        raise GateError(f"Its outputs are not all finite numbers. {OTHER_FORMAT}")
    return outputs
