"""Our files under the settings in which a phone's build of a runtime differs from its Python wheel."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from leafmobile.bench.phone import CORES
from leafmobile.compiler.backends.backend import Metadata
from leafmobile.compiler.frontend.trace import trace
from leafmobile.compiler.ir.dtype import INT8
from leafmobile.compiler.ir.execute import run_as_file, to_images
from leafmobile.compiler.ir.graph import WEIGHTED
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.quantize.pipeline import quantize
from leafmobile.compiler.signature import Preprocessing, Signature, TensorSpec
from leafmobile.compiler.targets import TARGETS
from tests import networks
from tests.compiler import test_contract as classifiers
from tests.detection import test_files as detector

WAYS = Path(__file__).with_name("ways.py")
PHOTO = networks.drawn_photos(1, first_seed=100)
NETWORKS = [*networks.NETWORKS, "rcnn-rfcn", "operands"]
PTE = TARGETS["executorch"]

TWO_AT_ONCE = """
import sys, numpy, arm_runtimes
photo = numpy.load(sys.argv[1])
loaded = {model: arm_runtimes.load_executorch(model, [photo], 1) for model in sys.argv[2:]}
for model, infer in loaded.items():
    numpy.save(model, infer()[0])
"""


class Operands(nn.Module):
    """A constant in each place where an operation takes one that is no filter or bias."""

    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(3, 4, 8, stride=8)
        self.mix = nn.Conv2d(4, 4, 1)
        self.planes = nn.Parameter(0.5 + torch.rand(7, 1, 4, 8, 8))

    def forward(self, images):
        added, factor, left, right, divided, divisor, joined = self.planes
        x = (left / 8) @ self.mix(self.patches(images) * factor + added) @ (right / 8)
        x = divided / (x.sigmoid() * divisor + 1) + x
        return torch.cat([joined, x], 1).flatten(1)


@cache
def operands(int8):
    if int8:
        graph = quantize(operands(False), [to_images(networks.drawn_photos(24))], 0)
        # The quantiser would leave these two in float, in a network so small.
        for op in ("mul", "add"):
            node = next(node for node in graph.nodes if node.op == op)
            node.dtype, constant = INT8, node.inputs[1]
            for name in (*node.inputs, node.name):
                graph.qparams.setdefault(name, QuantParams.from_range(-4, 4))
            graph.add_constant(constant, graph.qparams[constant].fake_quantize(graph.constants[constant]))
        return graph
    torch.manual_seed(0)
    image = TensorSpec.image("image", Preprocessing.stretch(networks.SIZE))
    return trace(Operands(), Signature(inputs=[image], outputs=[TensorSpec(name="values")]))


def graph_and_inputs(network, precision):
    if network == "rcnn-rfcn":
        return detector.graph(precision == "int8"), [each[:1] for each in detector.photos()]
    if network == "operands":
        return operands(precision == "int8"), [PHOTO]
    return classifiers.graph_of(network, precision), [PHOTO]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ways")

    @cache
    def write(target, network, precision):
        path = folder / f"{network}-{precision}{target.suffix}"
        graph, inputs = graph_and_inputs(network, precision)
        target.write(graph, Metadata(), precision, path)
        np.savez(f"{path}.inputs.npz", *inputs)
        return path

    return write


@pytest.fixture
def answers(written, run_script):
    """For each network and precision, the outputs by way. One process runs them all."""

    def run(machine, target, precisions):
        files = {(name, each): written(target, name, each) for name in NETWORKS for each in precisions}
        run_script(machine, WAYS, *files.values())
        return {key: dict(np.load(f"{path}.answers.npz")) for key, path in files.items()}

    return run


def assert_right(network, precision, by_way):
    """Within the bounds that the same files have in the wheels' default settings."""
    graph, inputs = graph_and_inputs(network, precision)
    expected = np.concatenate(run_as_file(graph, *inputs), axis=None)
    for way, values in by_way.items():
        if network in networks.NETWORKS:
            error, bound = np.abs(values - expected).max(), classifiers.TOLERANCE[precision]
        else:
            error = np.linalg.norm(values - expected) / np.linalg.norm(expected)
            bound = detector.TOLERANCE[precision]
        assert error < bound, f"{network} in {precision}, {way}"


@pytest.mark.parametrize("machine", ["host", *(pytest.param(each, marks=pytest.mark.slow) for each in CORES)])
def test_a_pte_answers_alike_with_the_weight_cache_on_or_off_from_a_file_or_mmap(answers, machine):
    for (network, precision), by_way in answers(machine, PTE, PTE.precisions).items():
        assert_right(network, precision, by_way)
        assert len(by_way) == 4
        assert len({values.tobytes() for values in by_way.values()}) == 1, f"{network} in {precision}"


@pytest.mark.slow
@pytest.mark.parametrize("core", ["a53", "a55"])
def test_so_does_one_with_fp16_tensors_on_a_core_without_the_type_and_on_one_with(run_script, tmp_path, core):
    cases = {name: graph_and_inputs(name, "fp32") for name in [*networks.BACKBONES, "rcnn-rfcn", "operands"]}
    cases["mixed"] = classifiers.with_float_layers("mobile"), [PHOTO]
    for name, (graph, inputs) in cases.items():
        PTE.write(replace(graph, allows_half=True), Metadata(), "int8", tmp_path / f"{name}.pte")
        np.savez(tmp_path / f"{name}.pte.inputs.npz", *inputs)

    run_script(core, WAYS, *tmp_path.glob("*.pte"))

    errors = {}
    for name, (graph, inputs) in cases.items():
        first, *others = np.load(tmp_path / f"{name}.pte.answers.npz").values()
        np.testing.assert_array_equal(others, [first] * 3, name)
        expected = np.concatenate(run_as_file(graph, *inputs), axis=None)
        errors[name] = np.linalg.norm(first - expected) / np.linalg.norm(expected)
    assert errors.pop("mixed") < classifiers.TOLERANCE["int8"]
    assert all(error < {"a53": 0.001, "a55": 0.02}[core] for error in errors.values()), errors
    assert (errors["mobile"] > 1e-4) == (core == "a55"), "only that core rounds its sums to fp16"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tflite", "onnx"])
@pytest.mark.parametrize("machine", ["host", "a55"])
def test_the_other_runtimes_are_right_in_each_setting(answers, machine, name):
    # Emulation is slow, and int8 is where Arm's kernels differ most.
    precisions = TARGETS[name].precisions if machine == "host" else ["int8"]

    for (network, precision), by_way in answers(machine, TARGETS[name], precisions).items():
        assert_right(network, precision, by_way)
        assert len(by_way) == {"tflite": 4 if machine == "host" else 2, "onnx": 5}[name]


def test_the_operands_reach_the_file_in_int8_and_in_float():
    def kinds(graph, quantized):
        nodes = [node for node in graph.nodes if node.op not in WEIGHTED and node.quantized == quantized]
        return {node.op for node in nodes if graph.variable_inputs(node) != node.inputs}

    assert kinds(operands(False), False) == {"add", "mul", "div", "matmul", "concat"}
    assert kinds(operands(True), True) == {"add", "mul"}


def test_two_models_with_the_same_filters_do_not_share_packed_weights(run_script, tmp_path):
    """Packing takes in the ranges of a layer's input and output, which another calibration changes."""
    first = networks.graph("mobile", "int8")
    second, stem = first.copy(), next(node for node in first.nodes if node.op == "conv")
    second.qparams[stem.name] = QuantParams(
        2 * first.qparams[stem.name].scale, first.qparams[stem.name].zero_point
    )
    paths = [tmp_path / "first.pte", tmp_path / "second.pte"]
    for graph, path in zip([first, second], paths, strict=True):
        PTE.write(graph, Metadata(), "int8", path)
    np.save(tmp_path / "photo.npy", PHOTO)
    (tmp_path / "two.py").write_text(TWO_AT_ONCE)

    run_script("host", tmp_path / "two.py", tmp_path / "photo.npy", *paths)

    for path in paths:
        np.testing.assert_array_equal(np.load(f"{path}.npy"), PTE.open(path)(PHOTO)[0])
