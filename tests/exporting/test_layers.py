"""The table of a run's layers, and `--keep-float`, which acts on it."""

import json
from pathlib import Path

import pytest

import leafmobile
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.bench.layer_costs import layer_costs
from leafmobile.bench.own import OwnModel
from leafmobile.compiler.targets import TARGETS
from tests.exporting.test_verdict import first_int8_layer, spoil

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.slow
def test_the_table_finds_the_layer_that_int8_spoils(run_copy, command):
    spoilt = spoil(run_copy)

    assert command("bench", run_copy.path, "--runs", 1).returncode == 0

    [costs] = json.loads(Path("leafmobile-bench/benchmark.json").read_text())["layer_costs"]
    worst = max(costs["layers"], key=lambda layer: layer["added_error"] or 0)
    assert (worst["name"], worst["precision"], costs["errors_on"]) == (spoilt, "int8", "8 validation photos")
    # A 3 x 3 stem from 3 channels to 24, with a bias of four bytes for each.
    assert "conv" in worst["type"] and worst["bytes"] == 24 * 27 + 24 * 4
    assert all(layer["int8_error"] is not None for layer in costs["layers"])
    for suffix in ("html", "md"):
        assert spoilt in Path(f"leafmobile-bench/benchmark.{suffix}").read_text()


@pytest.mark.parametrize(
    "run", ["version-1/run", "version-5/imported", pytest.param("detector/run", marks=pytest.mark.slow)]
)
def test_any_run_has_the_table(run, tmp_path):
    [costs] = layer_costs([OwnModel.open(run, STORED / run, tmp_path)])

    assert any("conv" in layer.type and layer.instructions > layer.bytes > 0 for layer in costs.layers)


def test_a_layer_that_is_named_stays_float_in_that_file_alone(run_copy):
    layer, before = first_int8_layer(load_graph(run_copy.int8_file)).layer, run_copy.int8_file.read_bytes()

    [file] = leafmobile.export(run_copy.path, target="tflite", keep_float=[layer])

    tflite = TARGETS["tflite"]
    assert tflite.inspect(file.path, tflite.open(file.path).signature).weights["float16"] >= 24 * 27
    assert layer in file.float_layers and file.float_cost.instructions > file.float_cost.without_fallback
    assert run_copy.int8_file.read_bytes() == before


def test_a_block_stands_for_its_layers_and_a_wrong_name_is_refused(run_copy, command):
    graph = load_graph(run_copy.int8_file)
    layer = first_int8_layer(graph).layer

    done = command("export", "--model", run_copy.path, "--target", "tflite", "--keep-float", layer[:-1])

    assert done.returncode == 2 and f"Did you mean '{layer}'?" in done.stderr
    assert layer in graph.layers_to_keep([layer.rpartition(".")[0]])


def test_a_refusals_json_has_its_figures(run_copy, command):
    flags = ["--target", "tflite", "--max-probability-change", 0, "--json"]

    done = command("export", "--model", run_copy.path, *flags)

    [refusal] = json.loads(done.stdout)
    assert (done.returncode, refusal["target"], refusal["path"]) == (1, "tflite", None)
    assert refusal["breaches"][0] == {
        "name": "the mean change in the top probability",
        "value": run_copy.card().int8_parity.probability_change,
        "limit": 0,
    }
    assert refusal["parity"]["count"] == 36 and refusal["error"] in done.stderr
