"""A graph as XNNPACK computes it on a core with fp16 arithmetic, where its file allows that.

All that is not int8 is then fp16, and so is each partial sum of a product. Only a mean adds up in fp32.
XNNPACK has the core take subnormal numbers, those under 0.00006, for zero.
"""

from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from leafmobile.compiler.ir.execute import Execution, activate, compute, fake_quantize, windows
from leafmobile.compiler.ir.graph import WEIGHTED, Node
from leafmobile.compiler.ir.qparams import QuantParams

SMALLEST_NORMAL = float(np.finfo(np.float16).smallest_normal)
LARGEST = float(np.finfo(np.float16).max)
_LARGEST_SUBNORMAL = SMALLEST_NORMAL - float(np.finfo(np.float16).smallest_subnormal)


class HalfExecution(Execution):
    def _output(self, node: Node) -> Tensor:
        if not node.quantized:
            return compute_in_half(node, self.inputs(node))
        if node.op != "hardswish":
            return super()._output(node)
        # The file has it in float between two conversions, so its lookup table is filled in fp16.
        values = _from_int8(self.inputs(node)[0], self._graph.qparams[node.inputs[0]])
        return _to_int8(compute_in_half(node, [values]), self._graph.qparams[node.name])

    def _read(self, tensor: str, reader: Node) -> Tensor:
        if tensor not in self._values or reader.quantized == (tensor in self._rounded):
            return super()._read(tensor, reader)
        return (_to_int8 if reader.quantized else _from_int8)(
            self._values[tensor], self._graph.qparams[tensor]
        )


def _to_int8(values: Tensor, qparams: QuantParams) -> Tensor:
    """A conversion's factor is fp16 too."""
    scale = torch.tensor(float(qparams.scale))
    return fake_quantize((values.half() * to_half(1 / scale)).float() * scale, qparams)


def _from_int8(values: Tensor, qparams: QuantParams) -> Tensor:
    scale = torch.tensor(float(qparams.scale))
    return values * (to_half(scale) / scale)


def to_half(values: Tensor) -> Tensor:
    return functional.hardshrink(values.half(), _LARGEST_SUBNORMAL)


def compute_in_half(node: Node, inputs: list[Tensor]) -> Tensor:
    """The result is float32, with values that fp16 has."""
    halves = list(map(to_half, inputs))
    if node.op in WEIGHTED:
        result = activate(node, _layer(node, *halves))
    elif node.op == "matmul":
        result = _product(*halves)
    elif node.op == "hardswish":
        result = (halves[0] + 3).clamp(0, 6) * (halves[0] * to_half(torch.tensor(1 / 6)))
    else:
        result = compute(node, [each.float() for each in halves])
    return to_half(result).float()


def _product(a: Tensor, b: Tensor) -> Tensor:
    sums = a[..., :1] * b[..., :1, :]
    for index in range(1, a.shape[-1]):
        sums.addcmul_(a[..., index, None], b[..., index, None, :])
    return sums


def _layer(layer: Node, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """From the bias on, a term at a time."""
    read = windows(layer, x)
    *places, groups, height, width, depth = read.shape
    weights = weight.reshape(groups, -1, depth, height, width).permute(3, 4, 2, 0, 1).contiguous()
    sums = bias.reshape(groups, -1).repeat(*places, 1, 1)
    for row, column, channel in product(range(height), range(width), range(depth)):
        sums.addcmul_(read[..., row, column, channel, None], weights[row, column, channel])
    return sums.flatten(3).permute(0, 3, 1, 2) if layer.op == "conv" else sums.reshape(*x.shape[:-1], -1)
