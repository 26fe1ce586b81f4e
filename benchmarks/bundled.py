"""The bundled model's int8 .tflite on the test splits, and on photos that it should not answer.

python -m benchmarks.bundled
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import leafmobile
from benchmarks.common import DATA, save_results
from export.train_bundled import DATA_SETS
from leafmobile.inference.model import Model

FIGURES = ["count", "accuracy", "accuracy_interval", "sure_share", "sure_accuracy", "calibration_error"]


def draw_nothing(folder: Path) -> Path:
    """Blank pictures in greys and colours, and noise from coarse to fine."""
    random = np.random.default_rng(0)
    colours = [*([grey] * 3 for grey in range(0, 256, 51)), *random.integers(256, size=(44, 3))]
    blanks = [np.full((64, 64, 3), colour) for colour in colours]
    noises = [random.integers(256, size=(side, side, 3)) for side in np.geomspace(32, 1024, 50).astype(int)]
    folder.mkdir()
    for number, pixels in enumerate(blanks + noises):
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.bmp")
    return folder


def known(model: Model, name: str) -> dict[str, object]:
    evaluation = leafmobile.evaluate(DATA / name, model, split="test")
    return {figure: getattr(evaluation, figure) for figure in FIGURES}


def strange(model: Model, *folders: Path) -> dict[str, int]:
    predictions = model.predict(*folders)
    return {"count": len(predictions), "not_sure": sum(not each.sure for each in predictions)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        [file] = leafmobile.export(target="tflite", out=scratch)
        model = leafmobile.load(file.path)
        results = {
            **{name: known(model, name) for name in DATA_SETS},
            "float_accuracy": {name: known(leafmobile.load(), name)["accuracy"] for name in DATA_SETS},
            "not_a_leaf": strange(model, DATA / "not-a-leaf"),
            "coffee": strange(model, *sorted((DATA / "coffee-lesions").glob("*/images"))),
            "blank_or_noise": strange(model, draw_nothing(Path(scratch, "nothing"))),
        }
    save_results("bundled", results, "ai-edge-litert")
