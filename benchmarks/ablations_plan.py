"""The runs that benchmarks.ablations trains, and the tables that it makes of them."""

import re
from typing import Any, NamedTuple


def _rem(**changes: str | bool) -> dict[str, Any]:
    """REM-ShuffleNetV2 as it stands before its two multi-scale modules, with changes."""
    return {"arch": "rem-shufflenet", "options": {"stem": "shufflenet", "mdfem": False, **changes}}


EXPORTED = "rem"

# Keywords of `leafmobile.train`. The runs that say most come first.
TRAININGS: dict[str, dict[str, Any]] = {
    "rem": {"arch": "rem-shufflenet"},
    "shufflenet": _rem(stages="original", shortcut="none", attention="none"),
    "tuned": _rem(shortcut="none", attention="none"),
    "residual": _rem(attention="none"),
    "edca": _rem(),
    "backbone": {"arch": "msnet", "options": {"skip_blocks": False}, "bias_loss": False},
    "skip-blocks": {"arch": "msnet", "options": {"search": False}, "bias_loss": False},
    "bias-loss": {"arch": "msnet", "options": {"search": False}},
    "whale-search": {"arch": "msnet"},
    "species-first": {"arch": "msnet", "init": "species"},
    "edca-second-seed": _rem() | {"seed": 1},
    "avg-pool-shortcut": _rem(shortcut="avg-pool", attention="none"),
    "conv-shortcut": _rem(shortcut="conv", attention="none"),
    "se": _rem(attention="se"),
    "eca": _rem(attention="eca"),
    "srm": _rem(attention="srm"),
    "resnet-stem": _rem(stem="resnet"),
    "msfem-stem": _rem(stem="msfem"),
    "inception-stem": _rem(stem="inception-resnet-v2"),
    **{name: {"arch": name} for name in ("mobilenetv2", "mobilenetv3-large", "efficientnet-b0", "resnet18")},
}


class Row(NamedTuple):
    run: str
    against: str | None = None
    paper_accuracy: float | None = None
    """On the paper's photos, at its size and schedule."""


TABLES = {
    "msnet": [
        Row("backbone", paper_accuracy=0.9965),
        Row("skip-blocks", "backbone"),
        Row("bias-loss", "skip-blocks"),
        Row("whale-search", "bias-loss"),
        Row("species-first", "whale-search", 0.9980),
    ],
    "rem-shufflenet": [
        Row("shufflenet", paper_accuracy=0.9284),
        Row("tuned", "shufflenet", 0.9332),
        Row("residual", "tuned", 0.9499),
        Row("edca", "residual", 0.9588),
        Row("rem", "edca", 0.9672),
    ],
    "all ideas together": [Row("species-first", "backbone"), Row("rem", "shufflenet")],
    "shortcut": [Row("residual"), Row("avg-pool-shortcut", "residual"), Row("conv-shortcut", "residual")],
    "attention": [Row("residual"), *(Row(name, "residual") for name in ("se", "eca", "srm", "edca"))],
    "stem": [Row("edca"), *(Row(f"{name}-stem", "edca") for name in ("resnet", "inception", "msfem"))],
    "baselines": [
        Row("whale-search"),
        *(
            Row(name, "whale-search")
            for name in ("backbone", "mobilenetv2", "mobilenetv3-large", "efficientnet-b0", "resnet18")
        ),
    ],
    "seed": [Row("edca"), Row("edca-second-seed", "edca")],
}


def species_of(class_name: str) -> str:
    """Both sets begin a class's name with its crop, two of which PlantDoc spells its own way."""
    crop = re.split(r"[ _,]", class_name)[0].capitalize()
    return {"Bell": "Pepper", "Soyabean": "Soybean"}.get(crop, crop)
