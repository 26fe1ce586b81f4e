"""Fp16 arithmetic: its simulation against the emulated cores, and what the compiler does about its limits."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from leafmobile.artifacts.graph_file import load_graph, save_graph
from leafmobile.compiler.backends.backend import Metadata
from leafmobile.compiler.cost import instructions
from leafmobile.compiler.frontend.trace import trace
from leafmobile.compiler.ir.execute import run, run_as_file, to_images
from leafmobile.compiler.ir.half import HalfExecution
from leafmobile.compiler.passes.half import for_half
from leafmobile.compiler.quantize import half, pipeline
from leafmobile.compiler.quantize.half import allow_half
from leafmobile.compiler.signature import Preprocessing, Signature, TensorSpec
from leafmobile.compiler.targets import TARGETS
from leafmobile.emulator.cores import CORES
from leafmobile.emulator.qemu import answers
from leafmobile.models.familiarity import Familiarity, Flattening
from tests import networks

TFLITE = TARGETS["tflite"]
SEEN, PHOTOS = to_images(networks.drawn_photos(16)), networks.drawn_photos(8, first_seed=100)


def on_vectors(module, width):
    signature = Signature(inputs=[TensorSpec(name="x", shape=(1, width))], outputs=[TensorSpec(name="y")])
    return trace(module, signature)


def on_images(*layers):
    image = TensorSpec.image("image", Preprocessing.stretch(networks.SIZE))
    return trace(nn.Sequential(*layers), Signature(inputs=[image], outputs=[TensorSpec(name="y")]))


def linear(weight, bias):
    layer = nn.Linear(weight.shape[1], len(weight))
    layer.weight.data, layer.bias.data = weight, bias
    return layer


def simulated(graph, *inputs):
    return run_as_file(for_half(graph), *inputs, kind=HalfExecution)


def emulated(graph, precision, core, folder, *inputs):
    TFLITE.write(graph, Metadata(), precision, path := folder / "half.tflite")
    return answers(path, CORES[core], *inputs)


def distance(first, second):
    return np.sqrt(np.mean(np.square(np.hstack(first) - np.hstack(second))))


def test_sums_stall_and_subnormal_weights_vanish_as_on_the_core(phones, tmp_path):
    """From 2048 on fp16 counts in twos, so adding a half changes nothing."""
    weight = torch.tensor([[0.5] * 16, [5e-5] * 16, [2**-14] * 16])
    graph = replace(on_vectors(linear(weight, torch.tensor([2048.0, 0, 0])), 16), allows_half=True)
    ones = np.ones((1, 16), np.float32)

    [on_core] = emulated(graph, "fp16", "a55", tmp_path, ones)

    assert simulated(graph, ones)[0].tolist() == [[2048, 0, 2**-10]]
    assert on_core[0, 0] < 2056 and on_core[0, 1:].tolist() == [0, 2**-10]


@pytest.mark.parametrize(
    ("network", "core"), [("mobile", "a55"), ("classic", "a76"), ("transformer", "a55"), ("decoder", "a55")]
)
def test_the_simulation_strays_from_float_as_far_as_a_core(phones, tmp_path, network, core):
    graph = replace(networks.graph(network, "fp32"), allows_half=True)
    exact = run_as_file(graph, PHOTOS)

    on_core = distance(exact, emulated(graph, "fp16", core, tmp_path, PHOTOS))

    assert 1 / 2 < on_core / distance(exact, simulated(graph, PHOTOS)) < 2


def test_so_it_does_between_int8_layers(phones, tmp_path):
    graph = replace(networks.graph("mobile", "int8", float_budget=0.3), allows_half=True)
    in_fp32 = run_as_file(graph, PHOTOS)

    on_core = distance(in_fp32, emulated(graph, "int8", "a55", tmp_path, PHOTOS))

    assert 1 / 3 < on_core / distance(in_fp32, simulated(graph, PHOTOS)) < 3


def test_a_core_without_fp16_answers_as_this_machine(phones, tmp_path):
    graph = allow_half(networks.graph("mobile", "fp32"), SEEN)
    on_core = emulated(graph, "fp16", "a53", tmp_path, PHOTOS)

    assert graph.allows_half
    assert distance(on_core, TFLITE.open(tmp_path / "half.tflite")(PHOTOS)) < 1e-5


@pytest.mark.parametrize("network", [*networks.BACKBONES, "leafnet"])
def test_the_rewrites_change_no_answer(network):
    graph = networks.graph(network, "fp32")
    layers = [node for node in graph.nodes if node.op == "linear" and len(node.shape) == 2]
    means = {node.name: np.full(graph.shape(node.inputs[0])[-1], 0.3, np.float32) for node in layers}
    rewritten = for_half(replace(graph, allows_half=True, input_means=means))

    assert len(rewritten.nodes) > len(graph.nodes)
    torch.testing.assert_close(run(rewritten, SEEN), run(graph, SEEN), atol=1e-4, rtol=0)


def test_first_weights_that_the_pixels_make_subnormal_are_rescued():
    stem = nn.Conv2d(3, 4, 3, bias=False)
    nn.init.constant_(stem.weight, 4e-5)
    graph = on_images(stem, nn.Flatten())

    assert not run(graph, SEEN, HalfExecution)[0].any()
    assert allow_half(graph, SEEN).allows_half


def test_a_long_sum_that_a_large_bias_cancels_is_rescued():
    weight = torch.rand(8, 1024, generator=torch.Generator().manual_seed(0))
    values = 1 + torch.randn(16, 1024, generator=torch.Generator().manual_seed(1)) / 10
    graph = on_vectors(nn.Sequential(linear(weight, -weight.sum(1)), nn.Softmax(1)), 1024)
    exact = run_as_file(graph, values.numpy())

    plain, centred = (simulated(each, values.numpy()) for each in (graph, allow_half(graph, values)))

    assert distance(exact, centred) < 0.003 < 0.03 < distance(exact, plain)


def test_a_long_sum_that_outgrows_its_terms_is_rescued():
    graph = on_vectors(linear(torch.ones(1, 4096), torch.zeros(1)), 4096)
    values = torch.tensor([[1.0], [-1.0]]).expand(2, 4096)

    assert simulated(graph, values.numpy())[0].ravel().tolist() == [2048, -2048]
    assert simulated(allow_half(graph, values), values.numpy())[0].ravel().tolist() == [4096, -4096]


class Flattened(nn.Module):
    """LeafNet's last layers, fitted to photos that are as alike as an orchard's."""

    def __init__(self, features):
        super().__init__()
        self.familiarity, self.flattening = Familiarity(2, features.shape[1]), Flattening()
        self.familiarity.standardize([features])
        self.familiarity.fit(features, torch.arange(len(features)) % 2)
        self.flattening.fit(*self.familiarity(features).quantile(torch.tensor([0.05, 0.95])).tolist())

    def forward(self, features):
        return self.flattening(features[:, :2], self.familiarity(features)).softmax(1)


def test_a_familiarity_near_one_keeps_the_digits_that_its_flattening_needs():
    random = torch.Generator().manual_seed(0)
    features = torch.randn(128, 32, generator=random) @ torch.randn(32, 1864, generator=random) / 4
    features += torch.randn(128, 1864, generator=random) / 2
    graph = allow_half(on_vectors(Flattened(features), 1864), features[:16])
    strange = (features[:2] * torch.tensor([[1], [500]])).numpy()

    assert graph.allows_half
    assert distance(run_as_file(graph, strange), simulated(graph, strange)) < 0.02


@pytest.mark.parametrize(
    ("function", "sound"),
    [
        pytest.param(lambda x: (x / 8).square().mean((2, 3)), True, id="small squares"),
        pytest.param(lambda x: x.square().mean((2, 3)), False, id="squares near the limit"),
        pytest.param(
            lambda x: (x / 255 + 1000).mean((2, 3)) - 1000, False, id="a difference of large values"
        ),
        pytest.param(lambda x: (x / (x.amax((2, 3), True) + 1e-5)).mean((2, 3)), False, id="a black image"),
    ],
)
def test_the_compiler_finds_what_fp16_cannot_hold(function, sound):
    assert allow_half(on_images(networks.Function(function)), SEEN).allows_half == sound


@pytest.fixture
def any_size(monkeypatch):
    monkeypatch.setattr(half, "LEAST_SAVING", 0)


def test_fp16_makes_the_a55_faster_and_the_a53_keeps_the_budget(any_size, tmp_path):
    graph = networks.graph("mobile", "fp32")
    plain = pipeline.quantize(graph, [SEEN], 0.05)
    save_graph(plain, tmp_path / "graph")
    stored, all_int8 = load_graph(tmp_path / "graph"), pipeline.Quantizer(graph, [SEEN])._graph
    all_int8.allows_half = False

    assert stored.allows_half and stored.input_means.keys() == plain.input_means.keys() != set()
    assert instructions(stored) < instructions(all_int8)
    assert instructions(stored, "a53") <= 1.05 * instructions(all_int8, "a53")


def test_what_int8_clips_cannot_overflow(any_size):
    first, second = nn.Conv2d(3, 16, 1, bias=False), nn.Conv2d(16, 2, 1)
    nn.init.constant_(first.weight, 50)
    nn.init.constant_(second.weight, 1 / 16)
    graph, dark = on_images(first, nn.ReLU(), second, nn.Flatten()), SEEN / 64

    assert not allow_half(graph, dark).allows_half
    assert allow_half(pipeline.quantize(graph, [dark], 0), dark).allows_half


def test_where_fp16_does_harm_the_budget_is_spent_at_fp32s_prices(any_size, monkeypatch):
    expected = networks.graph("mobile", "fp32")
    monkeypatch.setattr(half, "HEADROOM", 1e6)
    graph = pipeline.quantize(expected, [SEEN], 0.1)
    monkeypatch.setattr(half, "LEAST_SAVING", np.inf)

    assert not graph.allows_half
    assert graph.nodes == pipeline.quantize(expected, [SEEN], 0.1).nodes


def test_the_error_that_fp16_adds_counts_beside_int8s(any_size):
    quantizer = pipeline.Quantizer(networks.graph("mobile", "fp32"), [SEEN])
    coarse, fine = (quantizer.quantize(quantizer.fallback(budget)) for budget in (0.05, np.inf))
    growth = partial(quantizer.error_growth_in_half, unseen=to_images(PHOTOS))

    assert growth(replace(fine, allows_half=False)) == 1
    assert 1 < growth(coarse) < 1.02 < growth(fine)
