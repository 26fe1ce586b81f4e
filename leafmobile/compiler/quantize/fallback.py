"""Float fallback: which nodes to keep in float, for the least noise within a budget of instructions.

The choices hang together. A tensor is spared only if all nodes around it are float, and two float neighbours
need no conversion between them. So they are solved at once, as an integer programme.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from leafmobile.compiler.cost import CONVERSION, instructions, price, rescaling
from leafmobile.compiler.ir.graph import WEIGHTED, Graph, Node
from leafmobile.compiler.passes.rescale import ScaleGroup
from leafmobile.compiler.quantize.budget import DEFAULT_FLOAT_BUDGET
from leafmobile.compiler.quantize.equalize import once_equalised
from leafmobile.compiler.quantize.histogram import Histogram
from leafmobile.compiler.quantize.integer_programme import IntegerProgramme, Terms
from leafmobile.compiler.quantize.placement import DATA_MOVEMENT
from leafmobile.compiler.quantize.ranges import rounding_noise

# Both hold at the default budget. A larger one also asks for closer answers, and lowers them in proportion.
HARMLESS_MOVE = 0.004
"""The share of probability that may move on the calibration photos. New photos show several times that."""
NOISE_PER_COST = 0.03
"""Float has to pay: 10% more instructions, or bytes, must remove 0.003 of an output's variance."""


class Fallback(NamedTuple):
    float_nodes: list[Node]
    equalised: list[ScaleGroup]


def choose_fallback(
    graph: Graph,
    groups: Sequence[ScaleGroup],
    histograms: Mapping[str, Histogram],
    exposure: float,
    budget: float,
) -> Fallback:
    """In `graph`, all that can be int8 is. Its instructions and bytes may grow by the share `budget`."""
    problem = _Problem(graph)
    equalised = once_equalised(groups, histograms)
    plain_noise, least_noise = rounding_noise(graph, histograms), rounding_noise(graph, equalised)
    switches = [problem.add_group(group) for group in groups]
    for name, noise in plain_noise.items():
        switch = next(
            (each for each, group in zip(switches, groups, strict=True) if name in group.tensors), None
        )
        problem.add_tensor(name, noise, min(noise, least_noise[name]), switch)
    chosen = problem.solve(exposure, budget)
    return Fallback(
        [node for node in graph.nodes if problem.in_int8[node.name] not in chosen],
        [
            group
            for group, switch in zip(groups, switches, strict=True)
            if switch in chosen or not group.barriers
        ],
    )


def _divided(terms: Terms, unit: float) -> Terms:
    return [(factor / unit, variable) for factor, variable in terms]


class _Problem:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._programme = graph, IntegerProgramme()
        self._noise: Terms = []
        self._cost: Terms = []
        self._extra_bytes: Terms = []
        self._always = self._programme.variable(fixed=1)
        self.in_int8 = {
            node.name: self._programme.variable(fixed=None if node.quantized else 0) for node in graph.nodes
        }
        for node in graph.nodes:
            self._add_node(node)

    def add_group(self, group: ScaleGroup) -> int:
        """The variable that says whether it is equalised. Only float nodes can have a scale undone."""
        switch = self._programme.variable()
        for node, tensor in group.barriers:
            self._programme.at_most(1, [(1, switch), (1, self.in_int8[node.name])])
            self._cost.append((rescaling(self._graph.shape(tensor)), switch))
        return switch

    def add_tensor(self, name: str, plain: float, equalised: float, switch: int | None) -> None:
        graph, at_most = self._graph, self._programme.at_most
        rounded, converted, unequalised = (self._programme.variable() for _ in range(3))
        writer = self._writer(name)
        at_most(0, [(1, writer), (-1, rounded)])
        for reader in (self.in_int8[node.name] for node in graph.consumers(name)):
            at_most(0, [(1, reader), (-1, rounded)])
            at_most(0, [(1, reader), (-1, writer), (-1, converted)])
            at_most(0, [(1, writer), (-1, reader), (-1, converted)])
        at_most(0, [(1, rounded), (-1, unequalised), *([] if switch is None else [(-1, switch)])])
        self._noise += [(equalised, rounded), (plain - equalised, unequalised)]
        self._cost.append((CONVERSION * prod(graph.shape(name)), converted))

    def solve(self, exposure: float, budget: float) -> set[int]:
        base = instructions(self._graph)
        cost = _divided(self._cost, base)
        size = _divided(self._extra_bytes, 1 + sum(each.size for each in self._graph.constants.values()))
        # Never slower than float, even where that takes more bytes than the budget has.
        in_float = instructions(self._graph.in_float()) / base
        self._programme.at_most(min(1 + budget, in_float) + 1e-6, cost)
        if in_float >= 1:
            self._programme.at_most(budget + 1e-6, size)
        ambition = np.clip(budget / DEFAULT_FLOAT_BUDGET, 0.1, 50)
        harmless = (HARMLESS_MOVE / ambition / max(exposure, 1e-3)) ** 2
        rate = NOISE_PER_COST / ambition
        harm = self._programme.excess(_divided(self._noise, rate), over=harmless / rate)
        return self._programme.minimise([(1, harm), *cost, *size])

    def _add_node(self, node: Node) -> None:
        own, (in_float, in_int8) = self.in_int8[node.name], price(self._graph, node)
        self._cost += [(in_float, self._always), (in_int8 - in_float, own)]
        if node.quantized and node.op in WEIGHTED:
            # A .tflite keeps a float layer's weights in two bytes each.
            weights = prod(self._graph.shape(node.inputs[1]))
            self._extra_bytes += [(weights, self._always), (-weights, own)]
        if node.quantized and node.op in DATA_MOVEMENT:
            # ONNX Runtime carries a scale through such a node, so it has to follow its input.
            writer = self._writer(max(node.inputs, key=lambda name: prod(self._graph.shape(name))))
            self._programme.at_most(0, [(1, own), (-1, writer)])
            if writer != self._always:
                self._programme.at_most(0, [(1, writer), (-1, own)])

    def _writer(self, tensor: str) -> int:
        if tensor in self._graph.images:
            return self._always
        return self.in_int8[tensor] if tensor in self.in_int8 else self._programme.variable(fixed=0)
