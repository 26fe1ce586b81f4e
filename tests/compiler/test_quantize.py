import copy
from itertools import repeat

import numpy as np
import pytest
import torch
from torch import nn

from leafmobile.compiler.ir.execute import run, to_images
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.quantize import calibrate as calibration
from leafmobile.compiler.quantize import pipeline
from leafmobile.compiler.quantize.diagnose import worst_layers
from leafmobile.compiler.quantize.equalize import equalize
from leafmobile.compiler.quantize.placement import fall_back_to_float
from leafmobile.compiler.quantize.ranges import least_error_qparams
from leafmobile.compiler.quantize.sensitivity import rounding_noise
from leafmobile.compiler.quantize.swish import expand_hardswish, find_swishes, make_scalable
from leafmobile.compiler.quantize.tune import tune
from leafmobile.compiler.quantize.weights import round_constants
from leafmobile.models.classifier import LinearClassifier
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


def test_one_outlier_does_not_set_the_range():
    values = np.append(np.random.default_rng(0).uniform(0, 1, 2_000_000), 4.0)
    qparams = least_error_qparams(np.histogram(values, 1024, (0, 4))[0], 0, 4)

    assert 1 <= 255 * qparams.scale < 3.9


@pytest.mark.parametrize("network", ["mobile", "classic"])
def test_the_rewrites_change_no_answer(network):
    original = networks.graph(network, "fp32")
    graph = original.copy()
    expand_hardswish(graph)
    for swish in find_swishes(graph):
        make_scalable(graph, swish)
    equalize(graph, [SEEN])

    assert decibels(original, graph) > 70


@pytest.mark.parametrize("network", networks.BACKBONES)
def test_int8_keeps_the_signal(network):
    assert decibels(networks.graph(network, "fp32"), networks.graph(network, "int8")) > 18


def test_equalisation_rescues_a_stem_whose_channels_differ_fortyfold(monkeypatch):
    model = copy.deepcopy(networks.classifier("mobile"))
    stem, depthwise = model.backbone.layers[:2]
    with torch.no_grad():
        stem[1].weight[0] *= 40
        stem[1].bias[0] *= 40
        depthwise[0].weight[0] /= 40
    graph = model.trace()
    equalised = decibels(graph, calibration.calibrate(graph, [SEEN]))
    monkeypatch.setattr(calibration, "equalize", lambda *_: None)

    assert equalised > decibels(graph, calibration.calibrate(graph, [SEEN])) + 6


class Attention(nn.Conv2d):
    def forward(self, x):
        return x * super().forward(x).sigmoid()


def test_attention_is_not_taken_for_a_swish():
    graph = (
        LinearClassifier(networks.Tiny(nn.Conv2d(3, 4, 1), Attention(4, 4, 1), nn.Conv2d(4, 4, 1)), 2, 32)
    ).trace()

    assert find_swishes(graph) == []
    assert len(find_swishes(networks.graph("mobile", "int8"))) == 4


def test_a_dead_channel_keeps_its_bias():
    graph = networks.graph("mobile", "fp32").copy()
    _, weight, bias = layer(graph, "2.fc2").inputs
    graph.add_constant(weight, graph.constants[weight] * 1e-12)
    quantised = calibration.calibrate(graph, [SEEN])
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

    round_constants(graph, {})

    assert 1 < (graph.bias_qparams(loud).scale / graph.qparams[loud.name].scale).max() < 256


def test_tuning_mends_a_shifted_bias():
    reference, graph = networks.graph("mobile", "fp32"), networks.graph("mobile", "int8").copy()
    shifted = layer(graph, "3.0")
    graph.add_constant(
        shifted.inputs[2], graph.constants[shifted.inputs[2]] + 6 * graph.qparams[shifted.name].scale
    )
    tuned = tune(reference, graph, repeat(SEEN), steps=40)

    assert decibels(reference, tuned) > decibels(reference, graph) + 3
    weight = shifted.inputs[1]
    np.testing.assert_array_equal(
        tuned.constants[weight], tuned.qparams[weight].fake_quantize(tuned.constants[weight])
    )


@pytest.fixture
def coarse():
    """A graph with one range forty times too wide, and that range's node."""
    graph = networks.graph("mobile", "int8").copy()
    node = layer(graph, "3.0")
    graph.qparams[node.name] = QuantParams(
        graph.qparams[node.name].scale * 40, graph.qparams[node.name].zero_point
    )
    return graph, node


def test_the_layer_at_fault_is_found_and_left_in_float(coarse):
    graph, node = coarse
    reference = networks.graph("mobile", "fp32")
    noise = rounding_noise(graph, [SEEN])
    mixed = fall_back_to_float(graph, [node.name])

    assert max(noise, key=noise.get) == node.name
    assert worst_layers(reference, graph, SEEN)[0].startswith(f"{node.layer} (")
    assert node.layer in mixed.float_layers()
    assert decibels(reference, mixed) > 18 > decibels(reference, graph)


def test_preparation_goes_on_by_itself_until_the_answers_hold(coarse, monkeypatch, capfd):
    graph, node = coarse
    monkeypatch.setattr(pipeline, "calibrate", lambda *_, **__: graph)
    monkeypatch.setattr(pipeline, "TUNING_STEPS", 3)
    monkeypatch.setattr(pipeline, "TRIAL_BATCHES", 1)
    prepared = pipeline.quantize(networks.graph("mobile", "fp32"), [SEEN])

    assert "Tuned" in capfd.readouterr().err
    assert node.layer in prepared.float_layers()
    assert decibels(networks.graph("mobile", "fp32"), prepared) > 18
