"""The graph that a run's file is written from."""

import tempfile
from pathlib import Path

import numpy as np

from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.ir.execute import to_batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.pipeline import quantize
from leafmobile.data.cache import PixelCache
from leafmobile.data.examples import Examples, class_indices
from leafmobile.data.sampling import balanced_order
from leafmobile.models.stored import load_network
from leafmobile.tasks import TASKS
from leafmobile.tasks.calibration import PHOTOS, calibration_pixels
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note


def graph_to_write(run: RunFolder, precision: Precision) -> Graph:
    if precision != "int8":
        return load_network(run).trace()
    run.require_int8()
    if not run.int8_file.exists():
        load_network(run).trace()  # if the network is why there is none, this names the layer
    return load_graph(run.int8_file)


def quantized_anew(run: RunFolder, float_budget: float) -> Graph:
    """From the run's training photos. The run's own int8 graph stays as it is."""
    card, provenance = run.card(), run.provenance()
    photos = provenance.still_there("train") if provenance else []
    if not photos:
        raise InputError(
            f"--float-budget quantises again on the photos that {run.path} learnt from, and they are not "
            "where they were. Put them back, or leave the option out."
        )
    drawn = balanced_order(class_indices(photos, card.labels).clip(0), PHOTOS, np.random.default_rng(0))
    graph, task = load_network(run).trace(), TASKS[card.task]
    note("Calibrating int8.")
    with PixelCache(card.preprocessing, Path(tempfile.gettempdir())) as cache:
        train = Examples.decode([photos[index] for index in np.unique(drawn)], card.labels, cache)
        inputs = (task.network_inputs(card, pixels) for pixels in calibration_pixels(train, seed=0))
        return quantize(graph, (to_batch(graph.signature, each) for each in inputs), float_budget)
