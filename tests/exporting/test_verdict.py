"""`export` ends in a file that passes, and every machine gives one verdict on it."""

import json
import shlex
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import leafmobile
from harness.leaves import TINY_TRAINING
from leafmobile.artifacts.graph_file import load_graph, save_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends import tflite
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.quantize import pipeline
from leafmobile.compiler.quantize.float_cost import FloatCost
from leafmobile.exporting.finalize import MARGINS, Int8


def first_int8_layer(graph):
    return next((node for node in graph.nodes if node.op == "conv" and node.quantized), None)


def spoil(run):
    """Do what a careless quantiser would: give the stem's output a range that wastes nearly every level."""
    graph = load_graph(run.int8_file)
    node = first_int8_layer(graph)
    own = graph.qparams[node.name]
    graph.qparams[node.name] = QuantParams(own.scale * 200, own.zero_point)
    save_graph(graph, run.int8_file)
    if run.checksums_file.exists():
        run.write_checksums()
    return node.layer


def edit_card(run, **fields):
    run.card_file.write_text(run.card().model_copy(update=fields).to_json())


def without_photos(run, folder):
    return shutil.copytree(
        run.path, folder / run.path.name, ignore=shutil.ignore_patterns("data.json", "*-int8.*")
    )


@pytest.fixture
def coarse_int8(monkeypatch):
    """Activations get a tenth of their levels, which no estimate of the quantiser's foresees."""
    ranges = pipeline.activation_qparams

    def coarse(graph, histograms):
        convolved = {node.name for node in graph.nodes if node.op == "conv"}
        qparams = ranges(graph, histograms)
        coarser = {id(qparams[name]) for name in convolved & qparams.keys()}
        return {
            name: replace(each, scale=each.scale * 10) if id(each) in coarser else each
            for name, each in qparams.items()
        }

    monkeypatch.setattr(pipeline, "activation_qparams", coarse)


@pytest.fixture
def float_run(run_copy):
    """As `--no-int8` leaves it."""
    run_copy.int8_file.unlink()
    edit_card(run_copy, int8_parity=None)
    run_copy.write_checksums()
    return run_copy


def test_training_measures_what_the_tflite_file_then_does(trained_run, tmp_path):
    [file] = leafmobile.export(trained_run.path, target="tflite", out=tmp_path)

    recorded = vars(trained_run.card().int8_parity)
    assert vars(file.parity) == {name: pytest.approx(value, abs=1e-6) for name, value in recorded.items()}
    assert file.parity.views == 8 and not MARGINS.breaches(file.parity)


def test_float_layers_are_spent_until_the_file_passes_and_the_run_keeps_them(
    float_run, coarse_int8, command, tmp_path
):
    export = ["export", "--model", float_run.path, "--target", "tflite"]
    refused = command(*export, "--float-budget", 0)
    assert refused.returncode == 1 and not float_run.int8_file.exists()

    passed = command(*export, "--json")
    [file] = json.loads(passed.stdout)
    assert passed.returncode == 0 and "instructions on a Cortex-A55, and" in passed.stderr
    assert file["float_cost"]["instructions"] > file["float_cost"]["without_fallback"]

    [elsewhere] = leafmobile.export(without_photos(float_run, tmp_path / "ci"), target="tflite")
    assert elsewhere.path.read_bytes() == (tmp_path / file["path"]).read_bytes()
    assert elsewhere.parity == RunFolder.open(float_run.path).card().int8_parity


def test_a_near_miss_of_the_aim_is_kept_where_the_next_layer_costs_more_than_it_is_worth(
    float_run, monkeypatch, tmp_path
):
    [plain] = leafmobile.export(float_run.path, target="tflite", float_budget=0, out=tmp_path / "plain")
    fallback = pipeline.Quantizer.fallback
    monkeypatch.setattr(
        pipeline.Quantizer, "fallback", lambda self, budget: fallback(self, budget * (budget >= 1))
    )
    monkeypatch.setattr("leafmobile.exporting.finalize.CHANGE_AIM", plain.parity.change / 1.05)

    [file] = leafmobile.export(float_run.path, target="tflite")

    assert file.float_cost == plain.float_cost


def test_a_form_with_no_noise_left_to_remove_is_kept_though_it_misses_the_aim(float_run, monkeypatch):
    fallback = pipeline.Quantizer.fallback
    monkeypatch.setattr(pipeline.Quantizer, "fallback", lambda *each: fallback(*each)._replace(noise=0))
    monkeypatch.setattr("leafmobile.exporting.finalize.CHANGE_AIM", 1e-9)

    [file] = leafmobile.export(float_run.path, target="tflite")

    assert file.float_cost.instructions < 1.001 * file.float_cost.without_fallback


def test_a_budget_that_was_given_holds_and_train_foresees_the_refusal(
    leaf_data, coarse_int8, command, tmp_path
):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in TINY_TRAINING.items()]
    trained = command("train", leaf_data, "--out", "run", "--float-budget", 0, *flags)
    run = RunFolder(tmp_path / "run")
    graph = run.int8_file.read_bytes()

    verdicts = [
        command("export", "--model", model, "--target", "tflite")
        for model in (run.path, without_photos(run, tmp_path / "ci"))
    ]

    assert "export will refuse it" in trained.stderr
    assert [each.returncode for each in verdicts] == [1, 1] and run.int8_file.read_bytes() == graph
    assert len({each.stderr.partition("validation photos, ")[2].partition(". ")[0] for each in verdicts}) == 1
    cost = FloatCost.of(load_graph(run.int8_file))
    assert cost.instructions <= 1.001 * cost.without_fallback
    assert command(*shlex.split(trained.stderr.rpartition("Next: leafmobile")[2])).returncode == 0


def test_a_spoilt_graph_is_replaced_in_the_run(run_copy, leaf_data):
    run_copy.write_checksums()
    spoil(run_copy)
    spoilt = run_copy.int8_file.read_bytes()

    [file] = leafmobile.export(run_copy.path, target="tflite")

    assert RunFolder.open(run_copy.path).int8_file.read_bytes() != spoilt
    assert leafmobile.evaluate(leaf_data, file.path).accuracy > 0.8


@pytest.mark.parametrize(
    ("listed", "step"), [*((True, step) for step in range(2, 8)), *((False, step) for step in (2, 3))]
)
def test_a_kill_while_the_run_takes_a_new_graph_leaves_none_under_anothers_card(
    run_copy, monkeypatch, listed, step
):
    if listed:
        run_copy.write_checksums()
    old, graph = run_copy.card(), load_graph(run_copy.int8_file)
    graph.keep_float |= {"new"}
    new = Int8(graph, old.model_copy(update={"int8_parity": replace(old.int8_parity, count=1)}))
    move, steps = Path.replace, count(1)

    def killed(path, destination):
        if destination.parent == run_copy.path and next(steps) == step:
            raise KeyboardInterrupt
        return move(path, destination)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", killed)
        new.store_in(run_copy)

    card, is_new = RunFolder.open(run_copy.path).card(), "new" in load_graph(run_copy.int8_file).keep_float
    assert card.int8_parity is None or card == (new.card if is_new else old)
    new.store_in(run_copy)
    assert run_copy.card() == new.card


def test_a_run_that_cannot_be_changed_still_exports(float_run, tmp_path):
    float_run.card_file.symlink_to(float_run.card_file.rename(tmp_path / "in a data store"))

    [file] = leafmobile.export(float_run.path, target="tflite")

    assert file.parity.count == 36 and float_run.card_file.is_symlink() and not float_run.int8_file.exists()


def test_other_photos_never_choose_the_runs_graph(run_copy, leaf_data):
    spoil(run_copy)
    spoilt = run_copy.int8_file.read_bytes()

    with pytest.raises(leafmobile.ExportError, match="Against the float model"):
        leafmobile.export(run_copy.path, target="tflite", data=leaf_data / "test")
    assert run_copy.int8_file.read_bytes() == spoilt


def test_a_few_validation_photos_that_are_left_do_not_stand_for_all(run_copy):
    run_copy.data_file.write_text(run_copy.data_file.read_text().replace("/val/rust/", "/gone/"))

    [file] = leafmobile.export(run_copy.path, target="tflite")

    assert file.parity == run_copy.card().int8_parity and file.graph_parity


def test_a_wider_limit_does_not_cost_an_earlier_releases_run_its_mending(run_copy):
    edit_card(run_copy, int8_parity=replace(run_copy.card().int8_parity, agreement=0.95, expected_loss=None))

    [file] = leafmobile.export(run_copy.path, target="tflite", limits=leafmobile.Limits(loss_points=5))

    assert run_copy.card().int8_parity.views == file.parity.views == 8


def test_a_spoilt_graph_is_refused_where_limits_were_given(run_copy, command):
    layer = spoil(run_copy)
    before = {path: path.read_bytes() for path in run_copy.path.iterdir()}
    result = command("export", "--model", run_copy.path, "--target", "tflite", "--min-agreement", 0.9)

    assert result.returncode == 1
    assert f"lose most signal to noise: {layer} (" in result.stderr
    assert {path: path.read_bytes() for path in run_copy.path.iterdir()} == before


def test_a_float_budget_is_for_its_files_alone_and_they_are_the_runs_own(run_copy, leaf_data, command):
    spoil(run_copy)
    spoilt = run_copy.int8_file.read_bytes()

    result = command("export", "--model", run_copy.path, "--target", "tflite", "--float-budget", 0)

    assert result.returncode == 0 and "instructions on a Cortex-A55" in result.stdout
    assert run_copy.int8_file.read_bytes() == spoilt
    [file] = leafmobile.export(run_copy.path, target="tflite", float_budget=1)  # replaces its own
    # Only its run's record says that these photos were trained on.
    assert leafmobile.evaluate(leaf_data / "train", file.path, split="train").count == 96


def test_a_float_budget_needs_int8_and_the_training_photos(run_copy, leaf_data):
    with pytest.raises(leafmobile.InputError, match="is for int8"):
        leafmobile.export(run_copy.path, target="onnx", precision="fp16", float_budget=1)
    run_copy.data_file.unlink()
    with pytest.raises(leafmobile.InputError, match="not where they were"):
        leafmobile.export(run_copy.path, target="onnx", float_budget=1)

    [file] = leafmobile.export(run_copy.path, target="onnx", float_budget=1, data=leaf_data)
    assert file.parity.count == 36 and not run_copy.data_file.exists()


@pytest.mark.parametrize("zipped", [False, True])
def test_data_tells_a_run_where_its_photos_have_moved(float_run, leaf_data, tmp_path, zipped):
    float_run.data_file.write_text(float_run.data_file.read_text().replace(".png", ".gone"))
    float_run.write_checksums()
    moved = tmp_path / "all in one folder"
    for photo in leaf_data.rglob("*.png"):
        shutil.copy(photo, moved.mkdir(exist_ok=True) or moved)
    data = shutil.make_archive(moved, "zip", moved) if zipped else moved

    with pytest.raises(leafmobile.InputError, match="Give --data"):
        leafmobile.export(float_run.path, target="tflite")
    files = [leafmobile.export(float_run.path, target="tflite", data=each)[0] for each in (data, data, None)]

    assert [(file.checked_on, file.parity.labelled) for file in files] == [("photos", 36)] * 3


def test_without_photos_the_report_gives_the_runs_figures_and_the_file_is_held_to_its_graph(
    run_copy, command, monkeypatch
):
    run_copy.data_file.unlink()
    result = command("export", "--model", run_copy.path, "--target", "tflite")
    assert result.returncode == 0
    assert f"on 36 photos, as the run recorded: {run_copy.card().int8_parity}" in result.stdout
    assert "Against the quantised graph on 32 made-up images" in result.stdout

    change_head(monkeypatch, np.negative)
    assert command("export", "--model", run_copy.path, "--target", "tflite").returncode == 1


def change_head(monkeypatch, change):
    write = tflite.write

    def write_wrongly(graph, *arguments):
        graph = graph.copy()
        weight = next(node for node in graph.nodes if node.layer == "head").inputs[1]
        graph.add_constant(weight, change(graph.constants[weight]))
        write(graph, *arguments)

    monkeypatch.setattr(tflite, "write", write_wrongly)


def test_a_few_other_photos_do_not_overrule_the_runs_own_figures(run_copy, leaf_data):
    edit_card(run_copy, float_budget=0, int8_parity=replace(run_copy.card().int8_parity, expected_loss=0.05))

    with pytest.raises(leafmobile.ExportError, match="36 validation photos, the expected loss"):
        leafmobile.export(run_copy.path, target="tflite", data=leaf_data / "test")


@pytest.mark.parametrize("precision", ["int8", "fp16", "fp32"])
def test_outputs_that_are_not_finite_fail_under_any_limits(run_copy, monkeypatch, precision):
    anything = leafmobile.Limits(100, 1000, 0, 1, 1, 1e9, 1)
    change_head(monkeypatch, lambda weight: weight * np.inf)

    with pytest.raises(leafmobile.ExportError, match="not all finite"):
        leafmobile.export(run_copy.path, target="tflite", precision=precision, limits=anything)
