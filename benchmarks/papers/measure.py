"""MS-Net and REM-ShuffleNetV2 beside what their papers compare them with, scored on test photos."""

from functools import partial

from benchmarks.common.paired import change, photo_by_photo
from benchmarks.common.runs import trained
from benchmarks.runner.benchmark import Figures
from harness import DATA
from leafmobile.models.cost import count_cost
from leafmobile.tasks.stored import load_network

PLANTVILLAGE, ORCHARD = DATA / "plantvillage", DATA / "orchard" / "classes"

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
}
COMPARED_WITH = {
    **{f"orchard-{step}": "orchard-shufflenet" for step in list(REM_STEPS)[1:]},
    "orchard-rem-seed-1": "orchard-shufflenet-seed-1",
    "msnet": "backbone",
}


def measure(name: str) -> Figures:
    settings = dict(TRAININGS[name])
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
