"""MS-Net and REM-ShuffleNetV2 beside what their papers compare them with, scored on test photos."""

import re
from functools import partial

from benchmarks.common.paired import change, photo_by_photo
from benchmarks.common.runs import trained
from benchmarks.runner.benchmark import Figures
from harness import DATA
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.layouts import read_dataset
from leafmobile.data.provenance import content_hash
from leafmobile.models.cost import count_cost
from leafmobile.tasks.stored import load_network

PLANTVILLAGE, ORCHARD = DATA / "plantvillage", DATA / "orchard" / "classes"
# Of PlantVillage only the training photos: the species run is calibrated on some of those.
SPECIES = [PLANTVILLAGE / "train", DATA / "plantdoc"]
SPECIES_EPOCHS = 3

_PLAIN_ENDS = {"stem": "shufflenet", "mdfem": False}
REM_STEPS = {
    "shufflenet": _PLAIN_ENDS | {"stages": "original", "shortcut": "none", "attention": "none"},
    "tuned": _PLAIN_ENDS | {"shortcut": "none", "attention": "none"},
    "residual": _PLAIN_ENDS | {"attention": "none"},
    "edca": _PLAIN_ENDS,
    "rem": {},
}


def _rem(step: str) -> Figures:
    return {"data": ORCHARD, "arch": "rem-shufflenet", "options": REM_STEPS[step], "size": 128, "epochs": 60}


_MSNET = {"data": PLANTVILLAGE, "arch": "msnet"}
TRAININGS: dict[str, Figures] = {
    **{f"orchard-{step}": _rem(step) for step in REM_STEPS},
    **{f"orchard-{step}-seed-1": _rem(step) | {"seed": 1} for step in ("shufflenet", "rem")},
    # As many epochs as MS-Net has with its fine-tuning.
    "backbone": _MSNET | {"options": {"skip_blocks": False}, "bias_loss": False, "epochs": 22},
    "msnet": _MSNET,
    "msnet-from-species": _MSNET,
}
COMPARED_WITH = {
    **{f"orchard-{step}": "orchard-shufflenet" for step in list(REM_STEPS)[1:]},
    "orchard-rem-seed-1": "orchard-shufflenet-seed-1",
    "msnet": "backbone",
    "msnet-from-species": "msnet",
}


def species_of(class_name: str) -> str:
    """Both sets begin a class's name with its crop, two of which PlantDoc spells its own way."""
    crop = re.split(r"[ _,]", class_name)[0].capitalize()
    return {"Bell": "Pepper", "Soyabean": "Soybean"}.get(crop, crop)


def species_run() -> RunFolder:
    held_out = {content_hash(photo) for photo in read_dataset(PLANTVILLAGE).photos if photo.split != "train"}
    if any(content_hash(photo) in held_out for folder in SPECIES for photo in read_dataset(folder).photos):
        raise RuntimeError("The species run would see photos that the disease runs are scored on.")
    class_map = {name: species_of(name) for folder in SPECIES for name in read_dataset(folder).classes}
    settings: Figures = {"arch": "msnet", "options": {"search": False}, "epochs": SPECIES_EPOCHS}
    return trained(*SPECIES, class_map=class_map, int8=False, **settings)


def measure(name: str) -> Figures:
    settings = TRAININGS[name] | ({"init": species_run().path} if name == "msnet-from-species" else {})
    run = trained(data := settings.pop("data"), int8=False, **settings)
    cost = count_cost(load_network(run))
    return {"parameters": cost.parameters, "macs": cost.macs} | photo_by_photo(run.path, data)


def gather(runs: Figures) -> Figures:
    for name, baseline in COMPARED_WITH.items():
        runs[name]["change"] = change(runs[name], runs[baseline])
    for figures in runs.values():
        del figures["classes"], figures["right"]
    return runs


CASES = {name: partial(measure, name) for name in TRAININGS}
