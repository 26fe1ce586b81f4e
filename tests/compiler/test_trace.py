from collections import Counter

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from leafmobile.artifacts.graph_file import load_graph, save_graph
from leafmobile.compiler.frontend.trace import trace
from leafmobile.compiler.ir.execute import run
from leafmobile.models.classifier import Classifier, to_images
from leafmobile.util.errors import InputError
from tests import networks

IMAGES = to_images(networks.drawn_photos(5, first_seed=50))


@pytest.mark.parametrize("network", networks.EVERY_NETWORK)
def test_the_graph_computes_what_the_model_does(network):
    with torch.no_grad():
        expected = networks.classifier(network)(IMAGES)

    torch.testing.assert_close(run(networks.graph(network, "fp32"), IMAGES), expected, atol=1e-4, rtol=0)


class Arithmetic(nn.Module):
    def forward(self, x):
        branches = torch.stack([x.tanh(), x.clamp(-0.5, 0.25), x.clamp(min=0.1)], 1).sum(1)
        return functional.gelu(branches * (x.pow(2) + 1).rsqrt(), approximate="tanh")


def test_operations_that_are_spelled_out_in_others_keep_their_values():
    torch.manual_seed(0)
    model = Classifier(networks.Tiny(nn.Conv2d(3, 4, 3), nn.GroupNorm(2, 4), Arithmetic()), 3, networks.SIZE)

    torch.testing.assert_close(run(trace(model), IMAGES)[0], model(IMAGES)[0], atol=1e-6, rtol=0)


def test_batch_norms_gains_and_relus_leave_no_nodes_of_their_own():
    graph = networks.graph("msnet", "fp32")
    operations = Counter(node.op for node in graph.nodes if node.layer.startswith("backbone."))

    # Nine squeeze-excite products, and six residuals.
    assert (operations["mul"], operations["add"], operations["relu"], operations["relu6"]) == (9, 6, 0, 0)


@pytest.mark.parametrize(
    ("layer", "operation"),
    [
        (nn.Softplus(), "softplus"),
        (nn.ReflectionPad2d(1), "pad"),
        (nn.AdaptiveAvgPool2d(2), "adaptive_avg_pool2d"),
    ],
)
def test_an_operation_that_no_format_gets_is_refused_by_its_layer(layer, operation):
    model = Classifier(networks.Tiny(nn.Conv2d(3, 4, 3), layer, nn.Conv2d(4, 4, 1)), classes=2, size=32)

    with pytest.raises(InputError, match=rf"layer backbone\.layers\.1 uses {operation}"):
        trace(model)


def test_padding_that_a_window_cannot_take_over_is_refused():
    # Zeros beat negative values in this pool, and a window's padding never does.
    layers = networks.Tiny(nn.Conv2d(3, 4, 3), nn.ZeroPad2d(1), nn.MaxPool2d(2))

    with pytest.raises(InputError, match=r"layer backbone\.layers\.2 uses max_pool2d"):
        trace(Classifier(layers, classes=2, size=32))


def test_a_stored_graph_gives_the_same_answers(tmp_path):
    graph = networks.graph("classic", "int8")
    save_graph(graph, tmp_path / "int8.safetensors")
    loaded = load_graph(tmp_path / "int8.safetensors")

    assert loaded.nodes == graph.nodes
    np.testing.assert_array_equal(run(loaded, IMAGES)[0], run(graph, IMAGES)[0])
