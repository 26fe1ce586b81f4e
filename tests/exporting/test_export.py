import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import leafmobile
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends import tflite
from leafmobile.compiler.targets import TARGETS
from leafmobile.util.tensor_files import read_tensors, write_tensors


@pytest.fixture(scope="module")
def exported(trained_run, tmp_path_factory):
    files = leafmobile.export(trained_run.path, target="all", out=tmp_path_factory.mktemp("exports"))
    return {file.target: file for file in files}


@pytest.mark.parametrize("target", TARGETS)
def test_each_file_is_verified_and_answers_as_the_run_does(exported, trained_run, leaf_data, target):
    file = exported[target]
    ours, theirs = (
        leafmobile.load(model).predict(leaf_data / "test") for model in (file.path, trained_run.path)
    )

    assert (file.checked_against, file.parity.count) == ("float model", 36)
    assert file.parity.lost <= (1 if target == "coreml" else 0), "only fp16's roundings may turn a near-tie"
    assert [each.label for each in ours] == [each.label for each in theirs]
    assert leafmobile.evaluate(leaf_data, file.path).accuracy > 0.8


@pytest.mark.parametrize("target", ["tflite", "onnx"])
def test_predicting_imports_no_torch(exported, leaf_data, target):
    photo = next(leaf_data.glob("test/rust/*"))
    arguments = [
        "-X",
        "importtime",
        "-m",
        "leafmobile",
        "predict",
        "--json",
        "--model",
        exported[target].path,
        photo,
    ]
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}

    assert json.loads(result.stdout)[0]["label"] == "rust"
    assert "numpy" in imported and "torch" not in imported


def test_every_target_that_is_named_gets_its_file(run_copy, command):
    targets = ["--target", "onnx", "--target", "tflite", "--target", "onnx"]

    done = command("export", "--model", run_copy.path, *targets, "--precision", "fp32", "--json")

    assert [file["target"] for file in json.loads(done.stdout)] == ["tflite", "onnx"]


def test_a_failed_export_leaves_the_earlier_file_as_it_was(run_copy):
    [file] = leafmobile.export(run_copy.path, target="tflite")
    earlier = file.path.read_bytes()

    with pytest.raises(leafmobile.ExportError):
        leafmobile.export(run_copy.path, target="tflite", limits=leafmobile.Limits(probability_change=0))
    assert file.path.read_bytes() == earlier


def test_it_replaces_an_earlier_export_but_no_other_file(run_copy, tmp_path, command):
    arguments = ["export", "--model", run_copy.path, "--target", "tflite", "--out", "app"]
    assert [command(*arguments).returncode for _ in range(2)] == [0, 0]
    [file] = (tmp_path / "app").iterdir()
    file.write_text("mine")

    refused = command(*arguments, "--overwrite")

    assert (refused.returncode, file.read_text()) == (2, "mine")
    assert "not what this command writes" in refused.stderr


@pytest.fixture
def namesake(run_copy, tmp_path):
    """A run with the same name and the same card, and slightly other weights."""
    other = RunFolder(shutil.copytree(run_copy.path, tmp_path / "2026" / run_copy.path.name))
    arrays, description = read_tensors(other.weights_file)
    write_tensors(other.weights_file, arrays | {"head.bias": arrays["head.bias"] + 0.01}, description)
    return other


def test_another_runs_export_is_replaced_only_when_asked(run_copy, namesake, tmp_path, command):
    [file] = leafmobile.export(run_copy.path, target="tflite", out=tmp_path / "app")
    first = file.path.read_bytes()
    arguments = ["export", "--model", namesake.path, "--target", "tflite", "--out", "app"]

    refused = command(*arguments)
    assert (refused.returncode, file.path.read_bytes()) == (2, first)
    assert "exported from another run" in refused.stderr

    assert command(*arguments, "--overwrite").returncode == 0
    assert file.path.read_bytes() != first


def test_of_two_runs_that_export_at_once_the_later_is_refused(run_copy, namesake, tmp_path, monkeypatch):
    write, out, quick = tflite.write, tmp_path / "app", []

    def write_slowly(*arguments):
        write(*arguments)
        monkeypatch.setattr(tflite, "write", write)
        quick.append(leafmobile.export(namesake.path, target="tflite", out=out)[0].path.read_bytes())

    monkeypatch.setattr(tflite, "write", write_slowly)
    with pytest.raises(leafmobile.ExportError, match="exported from another run"):
        leafmobile.export(run_copy.path, target="tflite", out=out)

    assert [file.read_bytes() for file in out.iterdir()] == quick


def test_an_export_that_was_changed_is_never_replaced(run_copy):
    [own] = leafmobile.export(run_copy.path, target="tflite")
    own.path.write_bytes(changed := own.path.read_bytes() + b"mine")

    with pytest.raises(leafmobile.ExportError, match=r"was changed since its export\. Move or delete it"):
        leafmobile.export(run_copy.path, target="tflite", overwrite=True)
    assert own.path.read_bytes() == changed


def test_an_earlier_releases_export_counts_as_its_runs_own(tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "stored/version-1/run", tmp_path / "run")
    out = shutil.copytree(run, tmp_path / "app")

    [file] = leafmobile.export(run, target="tflite", out=out)

    assert not TARGETS["tflite"].verify(run / file.path.name) and TARGETS["tflite"].verify(file.path)


def test_one_failing_target_does_not_cost_the_others(run_copy, command, monkeypatch):
    def crash(graph, card, precision, path):
        path.write_bytes(b"half")
        raise RuntimeError("the converter fell over")

    monkeypatch.setattr(tflite, "write", crash)
    monkeypatch.delitem(TARGETS, "executorch")  # the slowest, and covered above
    result = command("export", "--model", run_copy.path, "--target", "all", "--json")

    assert result.returncode == 1
    assert [file["target"] for file in json.loads(result.stdout)] == ["onnx", "coreml"]
    assert "No tflite file was written. RuntimeError: the converter fell over" in result.stderr
    assert not list(run_copy.path.glob("*.tflite"))


def test_photos_of_unknown_classes_prove_no_accuracy(run_copy, leaf_data, tmp_path, command):
    shutil.copytree(leaf_data / "test" / "rust", tmp_path / "data" / "roya")
    result = command("export", "--model", run_copy.path, "--target", "tflite", "--data", "data")

    assert "Accuracy was not measured" in result.stdout and "lost" not in result.stdout


def test_given_data_is_used_without_the_photos_that_int8_was_fitted_on(run_copy, leaf_data):
    [file] = leafmobile.export(run_copy.path, target="tflite", data=leaf_data / "test")

    assert file.parity.count == 18
    with pytest.raises(leafmobile.InputError, match="holds train photos"):
        leafmobile.export(run_copy.path, target="tflite", data=leaf_data / "train")


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("fp16", 1e-2)])
def test_float_files_are_verified_too(run_copy, precision, tolerance):
    [file] = leafmobile.export(run_copy.path, target="tflite", precision=precision)

    assert file.path.name == f"leaves-{precision}.tflite"
    assert file.parity.largest_probability_change < tolerance
