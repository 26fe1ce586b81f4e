"""`leafmobile export`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import leafmobile
from leafmobile.cli.common import AsJson, LabelSource, Verbose, print_json, print_line, suggest_next
from leafmobile.compiler.quantize.budget import FLOAT_BUDGET_HELP
from leafmobile.scoring.limits import AGREEMENT, Limits
from leafmobile.scoring.parity import Parity
from leafmobile.util.progress import note
from leafmobile.util.wording import some

if TYPE_CHECKING:
    from leafmobile.exporting.files import ExportedFile, Refusal


def export(
    target: Annotated[list[str], typer.Option(help="tflite, onnx, executorch, coreml or all. Repeatable.")],
    model: Annotated[Path | None, typer.Option(help="A run folder. [default: the bundled model]")] = None,
    precision: Literal["int8", "fp16", "fp32"] = "int8",
    data: Annotated[
        Path | None, typer.Option(help="Where the run's photos have moved, or other photos to verify on.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The folder to write to. [default: the run folder; exports for the bundled model]"),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace an export of the same name from another run."),
    ] = False,
    float_budget: Annotated[
        float | None, typer.Option(help=f"Quantise again, for these files alone. {FLOAT_BUDGET_HELP}")
    ] = None,
    keep_float: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LAYER",
            help="Quantise again, for these files alone, with this layer or block in float. Repeatable.",
        ),
    ] = None,
    max_loss: Annotated[
        float | None,
        typer.Option(
            min=0, help="The net loss allowed, in points. [default: 1, if chance cannot explain it]"
        ),
    ] = None,
    max_lost_photos: Annotated[
        int | None,
        typer.Option(min=0, help="The net loss allowed where --max-loss is fewer photos than this."),
    ] = None,
    min_agreement: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help=f"The share of answers that must keep their class. [default: {AGREEMENT}]"
        ),
    ] = None,
    max_probability_change: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help=f"The mean change allowed in the top probability. [default: {Limits.probability_change}]",
        ),
    ] = None,
    label_source: LabelSource = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
) -> None:
    """Write a model's file for a phone, and prove that it answers as the model does."""
    options = {
        "loss_points": max_loss,
        "loss_photos": max_lost_photos,
        "agreement": min_agreement,
        "probability_change": max_probability_change,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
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
            keep_float=keep_float or (),
            limits=Limits(**given) if given else None,
            verbose=verbose,
        )
    except leafmobile.ExportError as error:
        _report(error.files, as_json, error.refusals)
        raise
    _report(files, as_json)
    suggest_next("predict", "--model", files[0].path, "PHOTO")


def suggest_export(run: Path, int8_parity: Parity | None) -> None:
    """In fp16 where there is no int8 form, or the gate will refuse it."""
    breaches = Limits().breaches(int8_parity) if int8_parity else []
    if int8_parity and breaches:
        note(f"In int8, {' and '.join(breaches)}, so export will refuse it. {Limits().advice(int8_parity)}")
    in_fp16 = ["--precision", "fp16"] if breaches or not int8_parity else []
    suggest_next("export", "--model", run, "--target", "tflite", *in_fp16)


def _report(files: "list[ExportedFile]", as_json: bool, refusals: "Sequence[Refusal]" = ()) -> None:
    if as_json:
        print_json(
            [
                *(asdict(file) | {"error": None} for file in files),
                *(asdict(each) | {"path": None} for each in refusals),
            ]
        )
        return
    for file in files:
        print_line(f"{file.path}  {file.bytes / 1e6:.2f} MB")
        print(f"  Run by {file.runtime}.")
        print(
            f"  Against the {file.checked_against} on {file.parity.count} {file.checked_on}: {file.parity}."
        )
        if probed := file.graph_parity:
            print(f"  Against the quantised graph on {probed.count} made-up images: {probed}.")
        if file.half:
            print(f"  It computes in fp16 on the cores that can. That was checked on {file.half}.")
        if not (file.parity.labelled or file.parity.output_errors) and file.parity.pixel_agreement is None:
            print("  Accuracy was not measured: that takes photos of its classes, given with --data.")
        if file.float_layers:
            print(f"  Layers kept in float: {some(file.float_layers, 6)}.")
        if file.float_cost:
            print(f"  As a .tflite, {file.float_cost}.")
