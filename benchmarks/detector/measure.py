"""RCNN-RFCN and its baselines, on coffee-lesions, PlantVillage and PlantDoc. Times are CPU times."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2

import leafmobile
from benchmarks.common.paired import change, photo_by_photo
from benchmarks.common.runs import trained
from benchmarks.runner.benchmark import Figures
from harness import DATA
from harness.photos import find_photos
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.layouts import list_dataset
from leafmobile.models import DETECTORS
from leafmobile.models.options import RegionOptions

cv2.setNumThreads(1)

COFFEE, PLANTVILLAGE, PLANTDOC = (DATA / name for name in ("coffee-lesions", "plantvillage", "plantdoc"))
PAPERS_CROPS = ("Tomato", "Potato", "Pepper")

_PAPERS = {"data": PLANTVILLAGE, "crops": PAPERS_CROPS, "int8": False}
_AS_DETECTORS = DETECTORS["rcnn-rfcn"].recipe.model_dump(
    include={"batch_size", "learning_rate", "head_pace", "first_size"}
)

# What is not given follows the architecture's recipe. `crops` keeps only those of PlantVillage's classes.
TRAININGS: dict[str, Figures] = {
    "coffee": {"data": COFFEE, "arch": "rcnn-rfcn"},
    "hybrid": _PAPERS | {"arch": "rcnn-rfcn", "size": 192, "epochs": 20},
    "plain-cnn": _PAPERS | {"arch": "plain-cnn", "size": 192},
    "rcnn": _PAPERS | {"arch": "rcnn", "size": 192, "epochs": 20},
    # Not the paper's: it shows what the regions and the SVMs add to the hybrid's own backbone.
    "trunk": _PAPERS
    | {"arch": f"timm:{RegionOptions().backbone}", "size": 192, "epochs": 20}
    | _AS_DETECTORS,
    "plantdoc": {"data": PLANTDOC, "arch": "rcnn-rfcn", "int8": False},
}


def run_of(name: str) -> RunFolder:
    choices = dict(TRAININGS[name])
    if crops := choices.pop("crops", None):
        classes = list_dataset(PLANTVILLAGE).classes
        choices["class_map"] = {label: False for label in classes if not label.startswith(crops)}
    return trained(choices.pop("data"), **choices)


def on_test_photos(name: str, model: Path | None = None) -> Figures:
    result = leafmobile.evaluate(
        TRAININGS[name]["data"], model or run_of(name).path, split="test", known_only=True
    )
    wanted = ["count", "accuracy", "accuracy_interval", "macro_f1", "sure_share", "sure_accuracy"]
    wanted += ["screening", "boxes", "phase_milliseconds"]
    return {key: value for key, value in asdict(result).items() if key in wanted and value}


def scored(name: str) -> Figures:
    return {key: value for key, value in TRAININGS[name].items() if key != "data"} | on_test_photos(name)


def hybrids_lead() -> Figures:
    hybrid = photo_by_photo(run_of("hybrid").path, PLANTVILLAGE)
    return {
        name: change(hybrid, photo_by_photo(run_of(name).path, PLANTVILLAGE))
        for name in ("rcnn", "plain-cnn", "trunk")
    }


def without_leaves() -> Figures:
    """Every third outdoor scene."""
    scenes = find_photos(DATA / "not-a-leaf")[::3]
    models = {name: leafmobile.load(run_of(name).path) for name in ("coffee", "hybrid")}
    sure = {name: sum(each.sure for each in model.predict(*scenes)) for name, model in models.items()}
    return {"count": len(scenes), "sure": sure}


def in_int8(name: str) -> Figures:
    [file] = leafmobile.export(run_of(name).path, target="tflite")
    return {"bytes": file.bytes, "gate": asdict(file.parity), "test": on_test_photos(name, file.path)}


CASES = {
    **{name: partial(scored, name) for name in TRAININGS},
    "lead": hybrids_lead,
    **{f"{name}-int8": partial(in_int8, name) for name in ("coffee", "plantdoc")},
    "not-a-leaf": without_leaves,
}
