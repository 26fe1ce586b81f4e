"""Through the command line. All four files pass the gate, and the .tflite is scored on the test photos."""

import csv
from pathlib import Path

from benchmarks.common.runs import subset, trained
from benchmarks.runner.benchmark import Figures
from benchmarks.runner.command import command
from harness import DATA

ONE, TWO = DATA / "orchard" / "classes", DATA / "orchard" / "two-diseases"


def test_photos() -> Path:
    """Of both sets, in a folder for each set of labels."""
    with (TWO / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    photos = {f"test/{row['labels']}/{row['image']}": TWO / "images" / row["image"] for row in rows}
    return subset("orchard", photos | {str(path.relative_to(ONE)): path for path in ONE.glob("test/*/*")})


def scored(model: Path | str) -> Figures:
    result = command("eval", test_photos(), "--model", model, "--no-report")
    figures = {
        name: result[name] for name in ("count", "macro_f1", "accuracy", "sure_share", "sure_accuracy")
    }
    return figures | {
        "both_found": next(each["all_found"] for each in result["by_number"] if each["labels"] == 2)
    }


def measure() -> Figures:
    run = trained(ONE, TWO, task="multi-label")
    files = {
        file["target"]: file["path"] for file in command("export", "--model", run.path, "--target", "all")
    }
    return {"float": scored(run.path), "int8": scored(files["tflite"])}


CASES = {"default": measure}
