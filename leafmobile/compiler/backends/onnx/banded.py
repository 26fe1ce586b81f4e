"""A float depthwise convolution as a product with a banded matrix for each channel.

On Arm, ONNX Runtime first copies out every window, and a 5 x 5 layer takes 130 to 260 instructions an output.
A kernel as wide as its map needs no copy, and goes straight to the matrix kernels. So each column of the
output gets a filter of whole rows, zero but for its window. The same layer then takes 40 to 95.
"""

from math import ceil, prod

import numpy as np

from leafmobile.compiler.backends.onnx.protobuf import ModelFile
from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.signature import Shape

MOST_VALUES = 4000
"""Of a channel's matrix, which the runtime keeps in memory. It grows with the square of the map's width."""

# Instructions for each output, from the emulated cores' profiles.
_COPIED_TAP, _STRIDED_TAP = 5, 8
_BANDED_TAP, _BANDED_OUTPUT = 1 / 3, 15


def gains_by_bands(graph: Graph, layer: Node) -> bool:
    window, (_, channels, _, width) = layer.window, graph.shape(layer.inputs[0])
    is_depthwise = 1 < layer.groups == channels == layer.shape[1]
    has_own_kernel = (window.kernel, window.stride) == ((3, 3), (1, 1))
    if not is_depthwise or layer.quantized or has_own_kernel or window.dilation != (1, 1):
        return False
    taps = prod(_kernel(layer, width))
    plain = prod(window.kernel) * (_COPIED_TAP if window.stride[1] == 1 else _STRIDED_TAP)
    return _BANDED_OUTPUT + taps * _BANDED_TAP < plain and taps * layer.shape[3] <= MOST_VALUES


def banded_conv(file: ModelFile, graph: Graph, layer: Node, x: str, weight: str, bias: str) -> str:
    """The file holds the plain weights. ONNX Runtime spreads them over the filters once, on loading."""
    *_, height, width = graph.shape(layer.inputs[0])
    _, channels, rows, columns = layer.shape
    kernel, top = _kernel(layer, width), layer.window.padding[0]
    bottom = (rows + kernel[0] - 1) * layer.window.stride[0] - height - top

    with_zero = file.node("Pad", [file.reshape(weight, (channels, -1)), file.integers(0, 1, 0, 0)])
    spread = file.node("Gather", [with_zero, file.indices(_taps(layer, width))], axis=1)
    filters = file.reshape(spread, (-1, 1, *kernel))

    # The flat forms keep the optimiser from merging the Pad into the Conv, which would bring the copies
    # back, and the Transpose into a change of layout, which would then have no fast kernel.
    padding = file.integers(0, top * width, 0, bottom * width)
    padded = file.node("Pad", [file.reshape(x, (channels, -1)), padding])
    sums = file.node("Conv", [file.reshape(padded, (1, channels, -1, kernel[1])), filters], group=channels)
    upright = file.node("Transpose", [file.reshape(sums, (channels, columns, rows))], perm=(0, 2, 1))
    result = file.node("Add", [file.reshape(upright, (channels, -1)), file.reshape(bias, (channels, 1))])
    return file.reshape(result, layer.shape)


def _kernel(layer: Node, width: int) -> Shape:
    """A stride would bring the copies back too, so the rows of one step are joined into one."""
    step = layer.window.stride[0]
    return ceil(layer.window.kernel[0] / step), step * width


def _taps(layer: Node, width: int) -> np.ndarray:
    """For each column's filter, which of the layer's weights lies where: counted from 1, and 0 for none."""
    window, (tall, wide) = layer.window, layer.window.kernel
    column, y, x = np.ogrid[: layer.shape[3], : prod(_kernel(layer, width)) // width, :width]
    x = x + window.padding[2] - column * window.stride[1]
    return np.where((y < tall) & (x >= 0) & (x < wide), 1 + y * wide + x, 0)
