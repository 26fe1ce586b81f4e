"""The gate on a file that allows fp16 arithmetic."""

from dataclasses import replace

import pytest
from executorch.exir._serialize._program import deserialize_pte_binary

import leafmobile
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.compiler.backends.tflite import lowering
from leafmobile.compiler.cost import instructions
from leafmobile.compiler.inspectors.executorch import _decode
from leafmobile.compiler.inspectors.tflite import read_model
from leafmobile.compiler.quantize import half as compiler_half
from leafmobile.compiler.targets import TARGETS
from leafmobile.emulator import qemu
from leafmobile.exporting import gate, half
from leafmobile.exporting.files import GateError, HalfProof
from leafmobile.searching.budget import Budget
from leafmobile.searching.shrinking import cost_without_refused_half
from leafmobile.util.errors import InputError


@pytest.fixture(autouse=True)
def any_size(monkeypatch):
    monkeypatch.setattr(compiler_half, "LEAST_SAVING", 0)


def asks_for_half(file):
    return b"reduced_precision_support" in [entry.name for entry in read_model(file.path).metadata]


def overflowing(graph):
    """The same answers, by way of values that fp16 cannot hold."""
    graph = graph.copy()
    first, second = [node for node in graph.nodes if node.op == "conv"][:2]
    for name, factor in [(first.inputs[1], 2**16), (first.inputs[2], 2**16), (second.inputs[1], 2**-16)]:
        graph.add_constant(name, factor * graph.constants[name])
    return graph


def test_a_tflite_but_no_onnx_asks_for_it_once_a_core_has_run_it(phones, run_copy):
    [tflite], [onnx] = (
        leafmobile.export(run_copy.path, target=each, precision="fp16") for each in ("tflite", "onnx")
    )

    assert asks_for_half(tflite)
    assert (tflite.half, onnx.half) == (HalfProof(simulated=16, emulated=4), None)


def test_without_the_emulator_the_simulation_decides(run_copy, monkeypatch):
    monkeypatch.setattr(half, "is_set_up", lambda: False)

    [file] = leafmobile.export(run_copy.path, target="tflite", float_budget=1)

    assert asks_for_half(file) and file.half == HalfProof(simulated=16, emulated=0)


@pytest.mark.parametrize("crashes", [False, True])
def test_a_pte_has_fp16_tensors_unless_a_core_without_the_type_fails_on_them(
    phones, run_copy, monkeypatch, capfd, crashes
):
    def answers(path, core, *inputs):
        if crashes and core.name == "Cortex-A53":
            raise InputError("It crashed.")
        return TARGETS["executorch"].open(path)(*inputs) if crashes else qemu.answers(path, core, *inputs)

    monkeypatch.setattr(half, "answers", answers)

    [file] = leafmobile.export(run_copy.path, target="executorch", float_budget=1)

    delegate = deserialize_pte_binary(file.path.read_bytes()).program.backend_delegate_data[0]
    assert ("xnn_datatype_fp16" in str(_decode(delegate.data))) == bool(file.half) == (not crashes)
    assert ("did not run on an emulated Cortex-A53" in capfd.readouterr().err) == crashes


@pytest.mark.slow
def test_a_search_prices_a_file_without_the_fp16_that_the_gate_refuses(run_copy, monkeypatch):
    def refuse(*_):
        raise GateError("It strays.")

    monkeypatch.setattr(half, "is_set_up", lambda: False)
    run_copy.int8_file.unlink()
    run_copy.card_file.write_text(run_copy.card().model_copy(update={"float_budget": 1}).to_json())
    leafmobile.export(run_copy.path, target="tflite")
    budget, counted_on = Budget(max_bytes=10**6), instructions(load_graph(run_copy.int8_file))

    assert cost_without_refused_half(run_copy, budget) is None
    monkeypatch.setattr(gate, "prove_half", refuse)
    assert cost_without_refused_half(run_copy, budget).instructions > counted_on


@pytest.fixture
def wide_weights(monkeypatch):
    """So that a file of an `overflowing` graph is sound in fp32."""
    monkeypatch.setattr("leafmobile.compiler.backends.tflite.tensors.stored_as_float16", lambda *_: False)


def test_a_file_that_fails_in_the_simulation_is_written_without(wide_weights, run_copy, monkeypatch, capfd):
    monkeypatch.setattr(gate, "allow_half", lambda graph, _: replace(overflowing(graph), allows_half=True))

    [file] = leafmobile.export(run_copy.path, target="tflite", precision="fp16")

    assert not asks_for_half(file) and file.half is None
    assert "In fp16, simulated," in capfd.readouterr().err


def test_so_is_one_that_fails_only_on_the_core(phones, wide_weights, run_copy, monkeypatch, capfd):
    monkeypatch.setattr(
        lowering, "for_half", lambda graph: overflowing(graph) if graph.allows_half else graph
    )

    [file] = leafmobile.export(run_copy.path, target="tflite", precision="fp16")

    assert not asks_for_half(file) and file.half is None
    assert "on an emulated Cortex-A55" in capfd.readouterr().err


def test_so_is_one_whose_sure_answers_change(run_copy, monkeypatch, capfd):
    def finds_nothing_familiar(graph):
        def runner(pixels):
            probabilities, familiarity = half.simulation(graph)(pixels)
            return probabilities, familiarity.clip(max=run_copy.card().thresholds.familiarity - 1e-3)

        return runner

    monkeypatch.setattr(half, "is_set_up", lambda: False)
    monkeypatch.setattr(gate, "simulation", finds_nothing_familiar)

    [file] = leafmobile.export(run_copy.path, target="tflite", precision="fp16")

    assert not asks_for_half(file) and file.half is None
    assert "In fp16, simulated, the change in the number of sure answers" in capfd.readouterr().err
