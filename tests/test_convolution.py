import os
import subprocess
import sys

import pytest
import torch
from torch.nn import functional

from leafmobile.util.convolution import SafeConvolutions

# Each of the two backward passes ends in a segmentation fault with PyTorch's own convolution.
TRAIN_AND_TUNE = """
import torch
from leafmobile.compiler.ir.execute import _conv
from leafmobile.compiler.ir.graph import Node, Window
from leafmobile.training.hardware import Hardware

layer = torch.nn.Conv2d(3, 48, 1, stride=2).to(memory_format=torch.channels_last)
images = torch.randn(32, 3, 64, 64).to(memory_format=torch.channels_last)
node = Node(name="y", op="conv", inputs=[], layer="", window=Window(kernel=(1, 1), stride=(2, 2)))
for threads in (1, 2) * 3:
    torch.set_num_threads(threads)
    with Hardware(torch.device("cpu"), torch.float32).forward_pass():
        loss = layer(images).square().sum()
    loss.backward()
    _conv(node, images, layer.weight.detach(), layer.bias).square().sum().backward()
"""


def test_a_strided_pointwise_layer_trains_with_avx2_kernels():
    subprocess.run(
        [sys.executable, "-c", TRAIN_AND_TUNE], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True
    )


@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        (1, {"stride": 2}),
        (1, {"stride": (3, 1), "padding": (1, 2), "groups": 2}),
        (1, {"padding": "same"}),
        (3, {"stride": 2}),
    ],
)
def test_values_and_gradients_are_pytorchs(kernel, options):
    shapes = [(2, 4, 7, 8), (6, 4 // options.get("groups", 1), kernel, kernel), (6,)]
    tensors = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]

    def results():
        output = functional.conv2d(*tensors, **options)
        return output, *torch.autograd.grad(output.square().sum(), tensors)

    with SafeConvolutions():
        ours = results()

    torch.testing.assert_close(ours, results())
