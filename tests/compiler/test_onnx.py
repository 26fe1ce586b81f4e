"""What is particular to .onnx files. test_contract.py checks their answers."""

import json
import subprocess
import sys
from collections import Counter
from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest
from torch import nn

from leafmobile.artifacts.graph_file import load_graph, save_graph
from leafmobile.compiler.ir.execute import run, to_images
from leafmobile.compiler.ir.graph import WEIGHTED
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.passes.spare import with_spare_ranges_used
from leafmobile.compiler.quantize import spare
from leafmobile.compiler.quantize.fallback import Fallback
from leafmobile.compiler.quantize.pipeline import Quantizer, quantize
from leafmobile.compiler.targets import TARGETS
from leafmobile.models.classifier import LinearClassifier
from tests import networks

TARGET = TARGETS["onnx"]
PHOTO = networks.drawn_photos(1)
write = partial(networks.write_file, TARGET)


def operators_as_run(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path.with_name("optimised.onnx"))
    onnxruntime.InferenceSession(path, options)
    return Counter(node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node)


@pytest.mark.parametrize("network", networks.NETWORKS)
def test_the_runtime_fuses_every_int8_layer(tmp_path, network):
    operators = operators_as_run(write(tmp_path, networks.graph(network, "int8")))
    graph = with_spare_ranges_used(networks.graph(network, "int8"))

    int8_layers = sum(node.op in WEIGHTED and node.quantized for node in graph.nodes)
    assert operators["QLinearConv"] + operators["QGemm"] == int8_layers
    weighted = sum(node.op in WEIGHTED for node in graph.nodes)
    assert operators["Gemm"] + operators["FusedGemm"] == weighted - int8_layers
    assert operators["Cast"] == 0, "float layers' weights are expanded once, on loading"


@pytest.mark.parametrize(("share", "pinned", "in_float"), [(100, False, 0), (0, False, 1), (100, True, 1)])
def test_a_float_depthwise_layer_is_int8_here_if_its_noise_and_the_user_allow(
    tmp_path, monkeypatch, share, pinned, in_float
):
    monkeypatch.setattr(spare, "NOISE_SHARE", share)
    layers = nn.Conv2d(3, 16, 3), nn.Hardswish(), nn.Conv2d(16, 16, 5, 1, 2, groups=16), nn.Conv2d(16, 16, 1)
    traced = LinearClassifier(networks.Tiny(*layers), len(networks.LABELS), networks.SIZE).trace()
    [depthwise] = [node for node in traced.nodes if node.groups > 1]
    traced.keep_float |= {depthwise.layer} if pinned else set()
    quantizer = Quantizer(traced, [to_images(networks.drawn_photos(16))])
    save_graph(quantizer.quantize(Fallback(frozenset([depthwise.name]), [], 0)), tmp_path / "graph")
    path = write(tmp_path, graph := load_graph(tmp_path / "graph"))

    assert operators_as_run(path)["QLinearConv"] == 3 - in_float
    np.testing.assert_allclose(TARGET.open(path)(PHOTO)[0], run(graph, to_images(PHOTO))[0], atol=2e-3)


def test_an_activation_still_clips_on_a_grid_that_reaches_past_it(tmp_path):
    graph = networks.graph("mobile", "int8").copy()
    clipped = [node for node in graph.nodes if node.activation]
    graph.qparams |= {node.name: QuantParams.from_range(-4, 8) for node in clipped}
    path = write(tmp_path, graph)

    np.testing.assert_allclose(TARGET.open(path)(PHOTO)[0], run(graph, to_images(PHOTO))[0], atol=0.02)
    assert operators_as_run(path)["QLinearConv"] == sum(node.op == "conv" for node in graph.nodes)


def test_the_largest_products_do_not_saturate_in_a_default_session(tmp_path):
    """On x86 without VNNI, 255 * 127 twice over does not fit the 16 bits that int8 weights would get."""
    layers = [nn.Conv2d(3, 16, 3), nn.Conv2d(16, 16, 3, groups=16), nn.Conv2d(16, 16, 1)]
    for layer in layers:
        nn.init.constant_(layer.weight, 1 / layer.weight[0].numel())
        nn.init.zeros_(layer.bias)
    model = LinearClassifier(networks.Tiny(*layers), len(networks.LABELS), networks.SIZE)
    white = np.full_like(PHOTO, 255)
    graph = quantize(model.trace(), [to_images(np.concatenate([white, PHOTO]))], 0.2)

    probabilities, _ = onnxruntime.InferenceSession(write(tmp_path, graph)).run(None, {"image": white})

    np.testing.assert_allclose(probabilities, run(graph, to_images(white))[0], atol=1e-3)


def test_weights_are_stored_in_the_precision_asked_for(tmp_path):
    size = {
        precision: write(tmp_path, networks.graph("msnet", precision), precision).stat().st_size
        for precision in TARGET.precisions
    }

    assert size["fp32"] > 1.9 * size["fp16"]
    assert size["fp32"] > 3 * size["int8"]


def test_the_file_is_plain_onnx_that_older_runtimes_know(tmp_path):
    model = onnx.load(write(tmp_path, networks.graph("transformer", "int8")))
    metadata = {entry.key: entry.value for entry in model.metadata_props}

    assert model.ir_version == 8
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 17)]
    assert json.loads(metadata["labels"]) == networks.LABELS


def test_running_imports_only_the_runtime_and_switches_its_telemetry_off(tmp_path):
    program = """
import sys, pathlib, onnxruntime
switch_off = onnxruntime.disable_telemetry_events
onnxruntime.disable_telemetry_events = lambda: (switch_off(), print("off"))
session = onnxruntime.InferenceSession
onnxruntime.InferenceSession = lambda *given, **named: print("session") or session(*given, **named)

from leafmobile.compiler.targets import TARGETS
TARGETS["onnx"].runtime.open_session(pathlib.Path(sys.argv[1]), 1)
assert not {"torch", "onnx", "onnxsim"} & sys.modules.keys()
"""
    # The child inherits ORT_DISABLE_TELEMETRY, so that this test itself sends nothing.
    command = [sys.executable, "-c", program, write(tmp_path, networks.graph("mobile", "int8"))]
    result = subprocess.run(command, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stderr
    assert result.stdout.split()[:2] == ["off", "session"]
