import copy
import math

import numpy as np
import pytest
import torch
from torch import nn

from leafmobile.compiler.cost import instructions
from leafmobile.compiler.frontend.trace import trace
from leafmobile.compiler.ir.execute import run, to_images
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.passes.normalization import pad_with_grey
from leafmobile.compiler.quantize import pipeline
from leafmobile.compiler.quantize.diagnose import worst_layers
from leafmobile.compiler.quantize.equalize import equalize, scale_groups, widening_factors
from leafmobile.compiler.quantize.float_cost import FloatCost
from leafmobile.compiler.quantize.histogram import Histogram
from leafmobile.compiler.quantize.observe import observe
from leafmobile.compiler.quantize.pipeline import Quantizer, quantize
from leafmobile.compiler.quantize.placement import mark_int8
from leafmobile.compiler.quantize.reconstruct import reconstruct
from leafmobile.compiler.quantize.weights import round_constants
from leafmobile.compiler.signature import Preprocessing, Signature, TensorSpec
from tests import networks

SEEN = to_images(networks.drawn_photos(24))
UNSEEN = to_images(networks.drawn_photos(24, first_seed=200))


def decibels(reference, graph):
    """Signal to noise in the centred log probabilities."""
    expected, actual = (run(each, UNSEEN)[0].log() for each in (reference, graph))
    expected, actual = expected - expected.mean(1, keepdim=True), actual - actual.mean(1, keepdim=True)
    return 10 * torch.log10(expected.square().sum() / (expected - actual).square().sum()).item()


def layer(graph, name):
    return next(node for node in graph.nodes if node.layer == f"backbone.layers.{name}")


def test_a_range_holds_zero_exactly_and_reaches_both_ends():
    qparams = QuantParams.from_range(-1.0, 4.1)

    assert (float(qparams.scale), qparams.zero_point) == (pytest.approx(0.02), -78)
    assert qparams.quantize(np.array([-9, -1, 0, 0.029, 4.1, 9])).tolist() == [-128, -128, -78, -77, 127, 127]


def one_channel(weights):
    return Histogram(np.array([[0.25, 0.5, 0.75, 1, 8]]), np.array([weights]))


def test_an_outlier_is_clipped_only_if_it_hardly_moves_the_outputs():
    assert 1 <= one_channel([1e3, 1e3, 1e3, 1e3, 1e-5]).best_range().high < 1.5
    assert 7.5 < one_channel([1e3, 1e3, 1e3, 1e3, 1e3]).best_range().high < 8.5


def test_a_tensor_whose_rounding_does_no_harm_gets_headroom():
    assert one_channel([1e-3] * 5).best_range().high == pytest.approx(16)


def test_a_channel_is_as_sensitive_as_the_square_of_the_weight_that_reads_it():
    last = nn.Linear(3, 1, bias=False)
    last.weight.data = torch.tensor([[1.0, 3.0, 0.0]])
    signature = Signature(inputs=[TensorSpec(name="x", shape=(1, 3))], outputs=[TensorSpec(name="y")])
    values = torch.rand(64, 3, generator=torch.Generator().manual_seed(0)) + 1

    [histogram] = observe(trace(last, signature), [values], ["x"]).values()

    assert (histogram.sensitivity / histogram.sensitivity[0]).tolist() == pytest.approx([1, 9, 0], rel=1e-4)
    assert histogram.reach.tolist() == pytest.approx([*values[:, :2].amax(0).tolist(), 0], rel=1e-4)


@pytest.mark.parametrize("network", networks.BACKBONES)
def test_equalising_every_tensor_changes_no_answer(network):
    original = networks.graph(network, "fp32")
    graph = original.copy()
    tensors = [node.name for node in graph.nodes if node.layer.startswith("backbone") and len(node.shape) > 1]

    equalize(graph, scale_groups(graph, tensors), observe(graph, [SEEN], tensors))

    assert len(graph.nodes) > len(original.nodes), "some scales have to be undone before a node"
    assert decibels(original, graph) > 70


@pytest.mark.parametrize("network", networks.BACKBONES)
def test_int8_keeps_the_signal(network):
    assert decibels(networks.graph(network, "fp32"), networks.graph(network, "int8")) > 18


@pytest.fixture(scope="module")
def uneven():
    """The channels of its stem differ a hundredfold, before a hard-swish that no scale passes."""
    model = copy.deepcopy(networks.classifier("mobile"))
    stem, depthwise = model.backbone.layers[:2]
    with torch.no_grad():
        stem[1].weight[0] *= 100
        stem[1].bias[0] *= 100
        depthwise[0].weight[0] /= 100
    return model.trace()


def test_float_goes_to_the_layer_that_int8_harms(uneven):
    plain, mixed = (quantize(uneven, [SEEN], budget) for budget in (0, 0.3))

    assert layer(plain, "0.2").quantized and not layer(mixed, "0.2").quantized
    assert layer(mixed, "5.0").quantized
    assert decibels(uneven, mixed) > decibels(uneven, plain) + 6
    assert worst_layers(uneven, plain, SEEN)[0].startswith(("backbone.layers.0.0 (", "backbone.layers.1.0 ("))


@pytest.mark.parametrize("budget", [0, 0.05, 0.3, 100])
def test_fallback_keeps_to_its_budget_and_is_never_slower_than_float(uneven, budget):
    cost = FloatCost.of(quantize(uneven, [SEEN], budget))

    assert cost.instructions <= min((1 + budget) * cost.without_fallback, cost.in_fp32) * 1.001
    assert cost.in_fp32 == round(instructions(uneven))


def test_the_same_photos_give_the_same_graph(uneven):
    first, second = (quantize(uneven, [SEEN], 0.2) for _ in range(2))

    assert first.nodes == second.nodes
    assert all(np.array_equal(value, second.constants[name]) for name, value in first.constants.items())


def test_later_layers_make_up_for_what_a_narrow_range_clips(monkeypatch):
    reference = networks.graph("mobile", "fp32")
    monkeypatch.setattr(pipeline, "reconstruct", lambda *_: None)
    rounded = quantize(reference, [SEEN], float_budget=0)
    clipped = layer(rounded, "3.0").name
    rounded.qparams[clipped] = QuantParams(
        rounded.qparams[clipped].scale / 6, rounded.qparams[clipped].zero_point
    )
    fitted = rounded.copy()

    reconstruct(fitted, [SEEN])

    assert decibels(reference, fitted) > decibels(reference, rounded) + 3


def test_a_dead_channel_keeps_its_bias():
    graph = networks.graph("mobile", "fp32").copy()
    _, weight, bias = layer(graph, "2.fc2").inputs
    graph.add_constant(weight, graph.constants[weight] * 1e-12)
    quantised = quantize(graph, [SEEN], float_budget=0)
    qparams = quantised.bias_qparams(layer(quantised, "2.fc2"))

    np.testing.assert_allclose(
        qparams.dequantize(qparams.quantize(quantised.constants[bias])),
        graph.constants[bias],
        rtol=1e-4,
    )


def test_no_layer_is_rescaled_by_more_than_xnnpack_takes():
    graph = networks.graph("mobile", "int8").copy()
    loud = layer(graph, "3.0")
    graph.add_constant(loud.inputs[1], graph.constants[loud.inputs[1]] * 1e7)

    round_constants(graph, loud)

    assert 1 < (graph.bias_qparams(loud).scale / graph.qparams[loud.name].scale).max() < 256


class Awkward(nn.Module):
    """A root of a channel that is always zero, and a tensor with one value for each sample."""

    def __init__(self):
        super().__init__()
        self.conv, self.score = nn.Conv2d(3, 32, 3), nn.Linear(32, 1)
        nn.init.constant_(self.conv.bias[:1], -100)

    def forward(self, x):
        strengths = self.conv(x).relu().pow(2).mean((2, 3)).sqrt()
        return 2 * self.score(strengths).squeeze(1).sigmoid()[:, None]


def test_a_dead_channel_under_a_root_and_a_tensor_of_one_axis_are_quantised():
    signature = Signature(inputs=[TensorSpec(name="x", shape=(1, 3, 8, 8))], outputs=[TensorSpec(name="y")])
    graph, values = trace(Awkward(), signature), torch.rand(16, 3, 8, 8)

    torch.testing.assert_close(
        run(quantize(graph, [values], 0), values), run(graph, values), atol=0.02, rtol=0
    )


def test_the_noise_that_a_fallback_expects_is_that_in_the_logits(uneven):
    quantizer = Quantizer(uneven, [SEEN])
    plain, mixed = (quantizer.fallback(budget) for budget in (0, 0.3))
    gain = decibels(uneven, quantizer.quantize(mixed)) - decibels(uneven, quantizer.quantize(plain))

    # The estimate is of first order, and leaves out the weights' rounding and their reconstruction.
    assert gain / 2 < 10 * np.log10(plain.noise / mixed.noise) < gain * 2


def test_a_convolution_in_float_keeps_its_weights_unrounded(uneven):
    exact = quantize(uneven, [SEEN], float_budget=math.inf)
    in_float = [node for node in exact.nodes if node.op == "conv" and not node.quantized]

    assert in_float and not any(node.inputs[1] in exact.qparams for node in in_float)


def test_equalisation_does_not_cost_the_next_layer_its_weights():
    """A channel that hardly matters has a spike. Matching it would shrink the others' weights to nothing."""
    conv = nn.Conv2d(16, 16, 1)
    signature = Signature(inputs=[TensorSpec(name="x", shape=(1, 16, 8, 8))], outputs=[TensorSpec(name="y")])
    graph = trace(nn.Sequential(nn.Conv2d(16, 16, 1), nn.ReLU(), conv, nn.Flatten()), signature)
    mark_int8(graph)
    [group] = scale_groups(graph, [graph.nodes[0].name])
    values, weights = np.tile(np.linspace(0, 1, 96), (16, 1)), np.ones((16, 96))
    values[0, -1], weights[0] = 100, 1e-4

    equalize(graph, [group], {graph.nodes[0].name: Histogram(values, weights)})

    shrunk = conv.weight.detach().numpy() / graph.constants[graph.nodes[1].inputs[1]]
    assert 3 < np.median(shrunk) < 30, "the noise is least near the root of 100"


class TwoOutputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.main, self.side = nn.Conv2d(16, 32, 3), nn.Conv2d(16, 32, 3)

    def forward(self, x):
        return self.main(x).relu().mean((2, 3)), self.side(x).relu().mean((2, 3))


def test_what_only_an_auxiliary_output_reads_keeps_its_range():
    outputs = [TensorSpec(name="main"), TensorSpec(name="side", auxiliary=True)]
    signature = Signature(inputs=[TensorSpec(name="x", shape=(1, 16, 8, 8))], outputs=outputs)
    graph, values = trace(TwoOutputs(), signature), torch.rand(16, 16, 8, 8)
    int8 = quantize(graph, [values], 0)

    assert int8.float_layers() == []
    torch.testing.assert_close(run(int8, values), run(graph, values), atol=0.02, rtol=0)


@pytest.mark.parametrize(("mean", "is_free"), [((0.485, 0.456, 0.406), True), ((0.2, 0.5, 0.8), False)])
def test_a_mean_colour_near_grey_is_centred_for_free_and_changes_only_the_border(mean, is_free):
    frame = Preprocessing(height=networks.SIZE, width=networks.SIZE, mean=mean, std=(0.25, 0.25, 0.25))
    signature = Signature(inputs=[TensorSpec.image("image", frame)], outputs=[TensorSpec(name="y")])
    graph = trace(nn.Conv2d(3, 8, 3, padding=1), signature)

    pad_with_grey(changed := graph.copy(), "image")

    assert (changed.centring_level(changed.nodes[0]) is not None) == is_free
    [before], [after] = run(graph, SEEN), run(changed, SEEN)
    torch.testing.assert_close(after[..., 1:-1, 1:-1], before[..., 1:-1, 1:-1], atol=1e-4, rtol=0)


def test_a_tensor_that_no_output_feels_keeps_its_range_and_is_not_blown_up():
    unfelt = Histogram(np.array([[0.0, 14.0], [-3.0, 7.0]]), np.zeros((2, 2)))

    low, high, noise = unfelt.best_range()

    assert low <= -3 and high >= 14 and noise == 0
    assert widening_factors([unfelt]).max() <= 2
