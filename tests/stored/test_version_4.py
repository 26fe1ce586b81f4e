"""A LeafNet from 0.4.0, with exemplars. These files are never remade: every later release must open them.

Its weights are drawn anew, as those of version 3 are.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import leafmobile
from leafmobile.util.tensor_files import write_tensors
from tests.stored.test_version_3 import PHOTOS, drawn

STORED = Path(__file__).parent / "version-4"
# So that the photos lie near the exemplars, and both their votes and their shortfall count.
SCALES = {"exemplars.projection.weight": 0.05, "exemplars.projection.bias": 0.05}
SHIFTS = {"exemplars.places.bias": 1, "exemplars.say.factor": 2, "exemplars.enough_support": 5}


def write_run(folder):
    weights = {
        name: np.asarray(drawn(name, shape) * SCALES.get(name, 1) + SHIFTS.get(name, 0), np.float32)
        for name, shape in json.loads((STORED / "shapes.json").read_text()).items()
    }
    write_tensors(folder / "weights.safetensors", weights)
    shutil.copy(STORED / "card.json", folder)
    return folder


def test_it_answers_as_it_did_and_so_does_its_export(tmp_path):
    run = write_run(tmp_path)
    [file] = leafmobile.export(run, target="tflite", precision="fp32")

    for model in map(leafmobile.load, (run, file.path)):
        for photo, then in json.loads((STORED / "answers.json").read_text()).items():
            [prediction] = model.predict(PHOTOS / photo)
            assert {name: getattr(prediction, name) for name in then} == pytest.approx(then, abs=1e-3)
