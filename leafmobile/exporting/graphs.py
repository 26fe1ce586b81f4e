"""The graph that a run's file is written from."""

from leafmobile.card import Precision
from leafmobile.graph.ir import Graph
from leafmobile.graph.store import load_graph
from leafmobile.graph.trace import UnexportableError, trace
from leafmobile.models.regions.rcnn import RCNN
from leafmobile.run_folder import RunFolder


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
