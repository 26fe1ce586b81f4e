"""Post-training quantisation, from a float graph and some photos to an int8 graph."""

from collections.abc import Iterable
from itertools import islice
from math import ceil, prod

from leafmobile.compiler.ir.dtype import FLOAT32
from leafmobile.compiler.ir.execute import Batch, inputs_of
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.passes.normalization import pad_with_grey
from leafmobile.compiler.quantize.equalize import equalize, scale_groups
from leafmobile.compiler.quantize.fallback import Fallback, choose_fallback
from leafmobile.compiler.quantize.half import allow_half, error_growth, gains_by_half, suits_half
from leafmobile.compiler.quantize.observe import observe
from leafmobile.compiler.quantize.placement import mark_int8, rounded_tensors
from leafmobile.compiler.quantize.ranges import activation_qparams
from leafmobile.compiler.quantize.reconstruct import reconstruct
from leafmobile.compiler.quantize.spare import spare_qparams
from leafmobile.util.memory import reuse_freed_memory
from leafmobile.util.progress import working

MOST_BATCHES = 16
"""The calibration may be endless."""
VALUES_AT_ONCE = 2**26
"""Of all tensors, over the photos of a batch. The backward pass holds each, with its gradient."""
MOST_VALUES, FEWEST_PHOTOS = 2**31, 32
"""Over all photos. A network whose tensors are large shows their ranges in fewer photos."""


class Quantizer:
    """Observes the first of these batches once, for int8 graphs at any number of budgets."""

    def __init__(self, float_graph: Graph, calibration: Iterable[Batch]) -> None:
        reuse_freed_memory()
        self._graph, self._batches = float_graph.copy(), _sized_for(float_graph, calibration)
        for image in self._graph.images:
            pad_with_grey(self._graph, image)
        mark_int8(self._graph)
        self._graph.allows_half = suits_half(float_graph)
        self._tensors = rounded_tensors(self._graph)
        self._histograms = observe(self._graph, self._batches, self._tensors) if self._tensors else {}

    @working("Choosing the layers to keep in float")
    def fallback(self, float_budget: float) -> Fallback:
        """The layers that int8 harms most, for at most this share more instructions and bytes."""
        groups = scale_groups(self._graph, self._tensors)
        return choose_fallback(self._graph, groups, self._histograms, float_budget)

    @working("Quantising")
    def quantize(self, fallback: Fallback) -> Graph:
        graph = self._graph.copy()
        groups = scale_groups(graph, self._tensors)
        for node in graph.nodes:
            if node.name in fallback.float_nodes:
                node.dtype = FLOAT32
        rounded = {name: self._histograms[name] for name in rounded_tensors(graph)}
        equalised = equalize(
            graph, [groups[index] for index in fallback.equalised], rounded, self._histograms
        )
        graph.qparams = activation_qparams(graph, equalised)
        graph.allows_half = graph.allows_half and gains_by_half(graph)
        if graph.allows_half and not (graph := allow_half(graph, self._batches[0])).allows_half:
            # The float layers were chosen at fp16's prices.
            self._graph.allows_half = False
            return self.quantize(self.fallback(fallback.budget))
        reconstruct(graph, self._batches)
        graph.qparams |= spare_qparams(self._graph.in_float(), graph, equalised, self._batches[0])
        return graph

    def error_growth_in_half(self, int8_graph: Graph, unseen: Batch) -> float:
        """On the photos that it was fitted to, int8's error is too small, and fp16's share too large."""
        step = ceil(len(inputs_of(unseen)[0]) / len(inputs_of(self._batches[0])[0]))
        affordable = tuple(each[::step] for each in inputs_of(unseen))
        return error_growth(self._graph.in_float(), int8_graph, affordable)


def quantize(float_graph: Graph, calibration: Iterable[Batch], float_budget: float = 0.2) -> Graph:
    quantizer = Quantizer(float_graph, calibration)
    return quantizer.quantize(quantizer.fallback(float_budget))


def _sized_for(graph: Graph, calibration: Iterable[Batch]) -> list[Batch]:
    per_photo, batches = sum(prod(node.shape) for node in graph.nodes), list[Batch]()
    wanted = max(FEWEST_PHOTOS, MOST_VALUES // per_photo)
    for inputs in map(inputs_of, islice(calibration, MOST_BATCHES)):
        batches += zip(*(each.split(max(1, VALUES_AT_ONCE // per_photo)) for each in inputs), strict=True)
        if (wanted := wanted - len(inputs[0])) <= 0:
            break
    return batches
