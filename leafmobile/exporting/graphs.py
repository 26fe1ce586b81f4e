"""The graph that a run's file is written from."""

from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.ir.graph import Graph
from leafmobile.models.stored import load_network


def graph_to_write(run: RunFolder, precision: Precision) -> Graph:
    if precision != "int8":
        return load_network(run).trace()
    run.require_int8()
    if not run.int8_file.exists():
        load_network(run).trace()  # if the network is why there is none, this names the layer
    return load_graph(run.int8_file)
