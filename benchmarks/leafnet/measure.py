"""Every model is trained with the defaults, and scored as its int8 .tflite on the test split."""

from functools import partial

import numpy as np

import leafmobile
from benchmarks.common.runs import subset, trained
from benchmarks.common.sure import answer, held_out, scored
from benchmarks.runner.benchmark import Figures
from harness import DATA
from harness.photos import find_photos
from leafmobile.bench.phone import run_on_phone

SEEDS = [0, 1, 2]
"""For the orchard, whose 1,000 test photos can show a difference between seeds."""
SETS = {
    "ibean": "ibean",
    **{name: f"small-sets/{name}" for name in ("chilli", "banana", "strawberry", "citrus", "rice")},
}
RARE = {"ibean": "bean_rust", "small-sets/strawberry": "angular_leafspot", "small-sets/citrus": "canker"}
RARE_PHOTOS = {"train": 12, "val": 3}
RARE_SIZE = 64


def by_default(name: str, seed: int = 0) -> Figures:
    [file] = leafmobile.export(trained(DATA / name, seed=seed).path, target="tflite")
    model = leafmobile.load(file.path)
    photos, targets = held_out(model, DATA / name)
    size = model.card.preprocessing.height
    on_phone = run_on_phone(file.path, "a55", np.zeros((1, size, size, 3), np.uint8), estimate=False)
    costs = {"bytes": file.bytes, "a55_instructions": on_phone.instructions}
    return scored(model, answer(model, photos), targets) | costs


def rare_class(name: str, label: str) -> Figures:
    """The class keeps only its first photos, and all its test photos."""
    source = DATA / name
    cut = {
        photo
        for split, kept in RARE_PHOTOS.items()
        for photo in sorted((source / split / label).iterdir())[kept:]
    }
    kept = {str(photo.relative_to(source)): photo for photo in find_photos(source) if photo not in cut}
    [file] = leafmobile.export(trained(subset(f"rare-{label}", kept), size=RARE_SIZE).path, target="tflite")
    model = leafmobile.load(file.path)
    answers = answer(model, find_photos(source / "test" / label))
    return scored(model, answers, np.full(len(answers.classes), model.card.labels.index(label)))


CASES = {
    **{f"orchard-{seed}": partial(by_default, "orchard/classes", seed) for seed in SEEDS},
    **{name: partial(by_default, data) for name, data in SETS.items()},
    **{f"rare-{label}": partial(rare_class, name, label) for name, label in RARE.items()},
}
