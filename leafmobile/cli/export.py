"""`leafmobile export`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import leafmobile
from leafmobile.cli.common import AsJson, LabelSource, Verbose, print_json, print_line, suggest_next
from leafmobile.compiler.quantize.budget import FLOAT_BUDGET_HELP
from leafmobile.scoring.parity import Limits, Parity
from leafmobile.util.progress import note
from leafmobile.util.wording import some

if TYPE_CHECKING:
    from leafmobile.exporting.job import ExportedFile


def export(
    target: Annotated[str, typer.Option(help="tflite, onnx, executorch, coreml or all.")],
    model: Annotated[Path | None, typer.Option(help="A run folder. [default: the bundled model]")] = None,
    precision: Literal["int8", "fp16", "fp32"] = "int8",
    data: Annotated[
        Path | None, typer.Option(help="Photos to verify on. [default: the run's validation photos]")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The folder to write to. [default: the run folder; exports for the bundled model]"),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an export of the same name from another run.")
    ] = False,
    float_budget: Annotated[
        float | None, typer.Option(help=f"Quantise again. {FLOAT_BUDGET_HELP} [default: keep the run's int8]")
    ] = None,
    max_loss: Annotated[
        float, typer.Option(min=0, help="The net loss allowed, in points of accuracy.")
    ] = Limits.loss_points,
    max_lost_photos: Annotated[
        int, typer.Option(min=0, help="The net loss allowed where --max-loss is fewer photos than this.")
    ] = Limits.loss_photos,
    min_agreement: Annotated[
        float, typer.Option(min=0, max=1, help="The share of photos that must keep their class.")
    ] = Limits.agreement,
    max_probability_change: Annotated[
        float, typer.Option(min=0, max=1, help="The mean change allowed in the top probability.")
    ] = Limits.probability_change,
    label_source: LabelSource = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Write a model's file for a phone, and prove that it answers as the model does."""
    limits = Limits(max_loss, max_lost_photos, min_agreement, max_probability_change)
    try:
        files = leafmobile.export(
            model,
            target=target,
            precision=precision,
            data=data,
            label_source=label_source,
            out=out,
            overwrite=overwrite,
            float_budget=float_budget,
            limits=limits,
            verbose=verbose,
        )
    except leafmobile.ExportError as error:
        _report(error.files, as_json)
        raise
    _report(files, as_json)
    suggest_next("predict", "--model", files[0].path, "PHOTO")


def warn_of_refusal(parity: Parity) -> bool:
    """Whether the gate is likely to refuse a run's int8 form, which is then said."""
    if breaches := Limits().breaches(parity):
        note(f"In int8, {' and '.join(breaches)}, so export may refuse it. {Limits().advice(parity)}")
    return bool(breaches)


def _report(files: "list[ExportedFile]", as_json: bool) -> None:
    if as_json:
        print_json([asdict(file) for file in files])
        return
    for file in files:
        print_line(f"{file.path}  {file.bytes / 1e6:.2f} MB")
        print(f"  Run by {file.runtime}.")
        print(
            f"  Against the {file.checked_against} on {file.parity.count} {file.checked_on}: {file.parity}."
        )
        if not file.parity.labelled:
            print("  Accuracy was not measured: that takes photos of its classes, given with --data.")
        if file.float_layers:
            print(f"  Layers kept in float: {some(file.float_layers, 6)}.")
        if file.float_cost:
            print(f"  As a .tflite, {file.float_cost}.")
