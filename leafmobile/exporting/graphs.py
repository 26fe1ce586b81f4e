"""The graph that a run's file is written from."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.ir.execute import run_as_file, to_batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.pipeline import quantize
from leafmobile.data.cache import PixelCache
from leafmobile.data.examples import Examples, class_indices
from leafmobile.data.sampling import balanced_order
from leafmobile.models.stored import load_network
from leafmobile.tasks import TASKS
from leafmobile.tasks.calibration import PHOTOS, calibration_pixels
from leafmobile.tasks.task import ParitySample
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note


def graph_to_write(run: RunFolder, precision: Precision) -> Graph:
    if precision != "int8":
        return load_network(run).trace()
    run.require_int8()
    if not run.int8_file.exists():
        load_network(run).trace()  # if the network is why there is none, this names the layer
    return load_graph(run.int8_file)


def quantized_anew(run: RunFolder, float_budget: float) -> tuple[Graph, Card]:
    """A new int8 graph, and the run's card with its figures. The run's own files stay as they are."""
    card, provenance, network = run.card(), run.provenance(), load_network(run)
    train, val = (provenance.still_there(split) if provenance else [] for split in ("train", "val"))
    if not (train and val):
        raise InputError(
            f"--float-budget quantises again on the training and validation photos of {run.path}, and they "
            "are not where they were. Put them back, or leave the option out."
        )
    drawn = balanced_order(class_indices(train, card.labels).clip(0), PHOTOS, np.random.default_rng(0))
    graph, task = network.trace(), TASKS[card.task]
    note("Calibrating int8.")
    with PixelCache(card.preprocessing, Path(tempfile.gettempdir())) as cache:
        seen = Examples.decode([train[index] for index in np.unique(drawn)], card.labels, cache)
        inputs = (task.network_inputs(card, pixels) for pixels in calibration_pixels(seen, seed=0))
        int8 = quantize(graph, (to_batch(graph.signature, each) for each in inputs), float_budget)
        unseen = Examples.decode(val, card.labels, cache)
        sample = ParitySample(lambda _: unseen.batches(), unseen.targets, card.thresholds)
        parity = task.parity_with(network.run, card, sample)(partial(run_as_file, int8))
    settings = card.training and card.training.model_copy(update={"int8": True, "float_budget": float_budget})
    return int8, card.model_copy(update={"int8_parity": parity, "training": settings})
