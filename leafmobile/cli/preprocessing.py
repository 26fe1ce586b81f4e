"""The options that describe a model from elsewhere, for `import` and for other tools' files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from leafmobile.util.errors import InputError

if TYPE_CHECKING:
    from leafmobile.inference.foreign import ForeignOptions


def _option(help_text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=f"For a model from elsewhere: {help_text}", metavar=metavar)


Labels = Annotated[Path | None, _option("its outputs' names, as lines, JSON or YAML.")]
InputSize = Annotated[str | None, _option("its input's side, or height and width.", metavar="PX|HxW")]
Colour = Annotated[str | None, _option("how it normalises pixels from 0 to 1.", metavar="R,G,B")]
CenterCrop = Annotated[
    float | None, _option("0.875 is Resize(256), then CenterCrop(224).", metavar="FRACTION")
]
Interpolation = Annotated[str | None, _option("how photos are resized.", metavar="bilinear|bicubic")]
ForeignTask = Annotated[
    str | None, _option("how to read its raw scores.", "--task", metavar="classification|multi-label")
]


def foreign_options(
    labels: Path | None,
    size: str | None,
    mean: str | None,
    std: str | None,
    center_crop: float | None,
    interpolation: str | None,
    task: str | None = None,
) -> "ForeignOptions":
    """Those that were given."""
    options = {
        "labels": labels,
        "size": parse_size(size) if size else None,
        "mean": parse_colour("mean", mean) if mean else None,
        "std": parse_colour("std", std) if std else None,
        "center_crop": center_crop,
        "interpolation": interpolation,
        "task": task,
    }
    return cast("ForeignOptions", {name: value for name, value in options.items() if value is not None})


def teacher_options(labels: Path | None, size: str | None, *others: Any) -> dict[str, Any]:
    """The same, as keywords of `train`, whose `size` is the student's."""
    options = foreign_options(labels, size, *others)
    return {"teacher_size" if name == "size" else name: value for name, value in options.items()}


def parse_size(text: str) -> tuple[int, int]:
    sides = text.lower().replace(",", "x").split("x")
    if len(sides) > 2 or not all(side.strip().isdecimal() for side in sides):
        raise InputError(
            f"--size cannot be {text}. Give a side such as 224, or a height and a width: 192x256."
        )
    return int(sides[0]), int(sides[-1])


def parse_colour(name: str, text: str) -> tuple[float, float, float]:
    try:
        values = [float(value) for value in text.strip("[]() ").split(",")]
        red, green, blue = values * 3 if len(values) == 1 else values
    except ValueError as error:
        raise InputError(f"--{name} cannot be {text}. Give three numbers, such as 0.5,0.5,0.5.") from error
    return red, green, blue
