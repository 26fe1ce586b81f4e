"""From a finished float network to its int8 graph, with that graph's thresholds and parity in the card."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.graph_file import save_graph
from leafmobile.artifacts.ownership import amended
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends.backend import Metadata, UnsupportedNodeError
from leafmobile.compiler.cost import instructions
from leafmobile.compiler.ir.execute import run_as_file, to_batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.pipeline import Quantizer
from leafmobile.compiler.targets import TARGETS
from leafmobile.compiler.verify import Runner
from leafmobile.data.dataset import Photo
from leafmobile.data.examples import Examples
from leafmobile.exporting.sample import calibration_batches, judged_batches, spread_inputs
from leafmobile.models.network import Network
from leafmobile.scoring.limits import Limits
from leafmobile.scoring.parity import Parity
from leafmobile.tasks import task_of
from leafmobile.tasks.task import Comparison
from leafmobile.util.files import write_file
from leafmobile.util.progress import note
from leafmobile.util.wording import counted

FLOAT_BUDGETS = (0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3, math.inf)
"""Tried in this order, where the user gave none."""
CHANGE_AIM = 0.01
"""In the top probability. A file that keeps to it loses over 2 of 130 new photos about once in a hundred.

It grows in step with the budget, so that closer answers are not bought at any price.
"""
RUINOUS_CHANGE = 0.2
"""Int8 has then shifted most photos into the unfamiliar, which says nothing of forms with less noise."""
MARGINS = Limits(
    agreement=0.95, probability_change=0.04, familiarity_change=0.025, box_agreement=0.95, box_overlap=0.95
)
"""What is left of the gate's limits is for the roundings of other runtimes."""


class Int8(NamedTuple):
    graph: Graph
    card: Card

    @property
    def parity(self) -> Parity:
        assert self.card.int8_parity
        return self.card.int8_parity

    def store_in(self, run: RunFolder) -> None:
        """The run is without int8 for a moment, so that a kill cannot leave one graph with another's card."""
        with amended(run, self.card) as draft:
            write_file(draft.card_file, run.card().model_copy(update={"int8_parity": None}).to_json())
        with amended(run, self.card) as draft:
            save_graph(self.graph, draft.int8_file)
            write_file(draft.card_file, self.card.to_json())


def finalize(network: Network, graph: Graph, card: Card, train: Examples, val: Examples) -> Iterator[Int8]:
    """The cheapest int8 form of the network's `graph` that is well within the gate's limits on `val`.

    With a budget in the card, it is the one form that this buys. Otherwise other forms follow, made as they
    are asked for, in case a file is refused all the same.
    """
    note("Calibrating int8.")
    quantizer, task = Quantizer(graph, calibration_batches(card, graph.signature, train)), task_of(card)
    compare = task.compare_with(network.run, card, partial(judged_batches, card, val))
    unseen = to_batch(graph.signature, spread_inputs(card, val))
    noise, change, short_of_aim = math.inf, 0.0, list[Int8]()
    for budget in FLOAT_BUDGETS if card.float_budget is None else [card.float_budget]:
        fallback, aim = quantizer.fallback(budget), CHANGE_AIM * (1 + budget)
        # Probabilities move with the root of the noise, which tells what budgets are not worth a trial.
        telling = change if change < RUINOUS_CHANGE else 0
        if fallback.noise < noise and telling * math.sqrt(fallback.noise / noise) <= aim:
            quantized = quantizer.quantize(fallback)
            int8 = Int8(quantized, _measured(card, compare(as_on_a_phone(quantized)), val.photos))
            noise, change = (
                fallback.noise,
                int8.parity.change * quantizer.error_growth_in_half(quantized, unseen),
            )
            note(
                f"Int8 with {counted(len(quantized.float_layers()), 'layer')} in float takes about "
                f"{instructions(quantized) / 1e6:.1f}M instructions on a Cortex-A55, and "
                f"{instructions(quantized, 'a53') / 1e6:.1f}M on an A53. "
                f"On the validation photos: {int8.parity}."
            )
            short_of_aim.append(int8)
        # A budget that buys no further layer leaves the last form to meet its wider aim.
        if short_of_aim and short_of_aim[-1] is int8 and change <= aim and not MARGINS.breaches(int8.parity):
            yield short_of_aim.pop()
    # Those that pass stay in order of cost, and the others follow from the closest on.
    yield from sorted(short_of_aim, key=lambda each: max(Limits().load(each.parity), 1))


def as_on_a_phone(graph: Graph) -> Runner:
    """LiteRT rounds as the apps' int8 kernels do, and is several times quicker than our simulation."""
    tflite = TARGETS["tflite"]
    if tflite.is_installed:
        with TemporaryDirectory(prefix="leafmobile-") as scratch, suppress(UnsupportedNodeError):
            tflite.write(graph, Metadata(), "int8", path := Path(scratch, f"int8{tflite.suffix}"))
            return tflite.open(path)
    return partial(run_as_file, graph)


def _measured(card: Card, comparison: Comparison, photos: Sequence[Photo]) -> Card:
    """A graph that the gate passes gets its own thresholds."""
    refitted = comparison.refitted(card, photos)
    if not Limits().breaches(parity := comparison.parity(refitted, photos)):
        return refitted.model_copy(update={"int8_parity": parity})
    return card.model_copy(update={"int8_parity": comparison.parity(card, photos)})
