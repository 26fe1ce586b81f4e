"""A LeafNet from 0.3.0. These files are never remade: every later release must open them.

Its weights would take megabytes, so they are drawn anew, in the names and shapes that 0.3.0 stored.
"""

import json
import shutil
import zlib
from math import prod
from pathlib import Path

import numpy as np
import pytest

import leafmobile
from leafmobile.util.tensor_files import write_tensors

STORED = Path(__file__).parent / "version-3"
PHOTOS = Path(__file__).parent / "version-1"
FIXED = {"pixel_mean": 128, "pixel_scale": 1 / 128}


def drawn(name, shape):
    # NumPy promises that this generator's numbers never change.
    noise = np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape)
    if len(shape) > 1:
        return noise * (3 / prod(shape[1:])) ** 0.5
    return FIXED.get(name, name.endswith(("weight", "running_var", "scales")) + 0.1 * noise)


def write_run(folder):
    shapes = json.loads((STORED / "shapes.json").read_text())
    weights = {name: np.asarray(drawn(name, shape), np.float32) for name, shape in shapes.items()}
    write_tensors(folder / "weights.safetensors", weights)
    shutil.copy(STORED / "card.json", folder)
    return folder


def test_it_answers_as_it_did(tmp_path):
    model = leafmobile.load(write_run(tmp_path))

    for photo, then in json.loads((STORED / "answers.json").read_text()).items():
        [prediction] = model.predict(PHOTOS / photo)
        assert {name: getattr(prediction, name) for name in then} == pytest.approx(then, abs=1e-4)
