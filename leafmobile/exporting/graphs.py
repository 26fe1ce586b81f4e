"""The graph that a run's file is written from."""

from leafmobile.artifacts.card import Precision
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.frontend.trace import UnexportableError, trace
from leafmobile.compiler.ir.graph import Graph
from leafmobile.models.regions.rcnn import RCNN


def graph_to_write(run: RunFolder, precision: Precision) -> Graph:
    if precision != "int8":
        return _traced(run)
    run.require_int8()
    if not run.int8_file.exists():
        _traced(run)  # if the network is why there is none, this names the layer
    return load_graph(run.int8_file)


def _traced(run: RunFolder) -> Graph:
    if isinstance(network := run.network(), RCNN):
        raise UnexportableError("R-CNN warps each region, and the graph has no such operation")
    return trace(network, run.card().boxes)
