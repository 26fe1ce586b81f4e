"""Rounding weights and other constants."""

from collections.abc import Mapping

import numpy as np

from leafmobile.compiler.ir.dtype import INT8
from leafmobile.compiler.ir.graph import WEIGHTED, Graph, Node
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.passes.rescale import mixes_channels
from leafmobile.compiler.quantize.statistics import ChannelStatistics

# Half of int32, which leaves the other half for the products that are added to a bias.
LARGEST_BIAS_LEVEL = 2**30
# XNNPACK refuses a layer whose accumulator is rescaled by less than 2^-32, or by 256 or more.
SMALLEST_RESCALE, LARGEST_RESCALE = 2**-30, 250


def round_constants(graph: Graph, statistics: Mapping[str, ChannelStatistics]) -> None:
    """Weights become int8 in float layers too, to save bytes. The activations must have their `qparams`."""
    for node in graph.nodes:
        if node.op in WEIGHTED:
            _round_weights(graph, node, statistics.get(node.inputs[0]))
            round_bias(graph, node)
        elif node.quantized:
            for name in graph.constants.keys() & node.inputs:
                values = graph.constants[name]
                graph.qparams[name] = QuantParams.from_range(float(values.min()), float(values.max()))
                graph.constants[name] = graph.qparams[name].fake_quantize(values)


def round_bias(graph: Graph, layer: Node) -> None:
    if layer.quantized:
        qparams, bias = graph.bias_qparams(layer), layer.inputs[2]
        graph.add_constant(bias, qparams.fake_quantize(graph.constants[bias]))


def _weight_qparams(graph: Graph, layer: Node) -> QuantParams:
    weight, bias = (graph.constants[name] for name in layer.inputs[1:])
    scale = np.abs(weight).reshape(len(weight), -1).max(1) / INT8.max
    if layer.quantized:
        # A dead channel has weights near zero and a real bias, which overflows at the weights' own scale.
        input_scale, output_scale = graph.qparams[layer.inputs[0]].scale, graph.qparams[layer.name].scale
        floor = np.maximum(np.abs(bias) / LARGEST_BIAS_LEVEL, output_scale * SMALLEST_RESCALE) / input_scale
        # Weights beyond the ceiling are clipped. One level of their input saturates the output either way.
        scale = np.maximum(np.minimum(scale, output_scale * LARGEST_RESCALE / input_scale), floor)
    return QuantParams(np.maximum(scale, 1e-20).astype(np.float32))


def _round_weights(graph: Graph, layer: Node, inputs: ChannelStatistics | None) -> None:
    _, weight_name, bias_name = layer.inputs
    weight = graph.constants[weight_name]
    qparams = graph.qparams[weight_name] = _weight_qparams(graph, layer)
    graph.constants[weight_name] = qparams.fake_quantize(weight)
    if inputs is not None and mixes_channels(layer):
        # Bias correction: rounding errors times the mean input would shift each output.
        errors = weight - graph.constants[weight_name]
        by_group = errors.reshape(layer.groups, len(weight) // layer.groups, weight.shape[1], -1).sum(3)
        shift = (by_group @ inputs.mean.reshape(layer.groups, -1, 1)).ravel()
        graph.add_constant(bias_name, graph.constants[bias_name] + shift)
