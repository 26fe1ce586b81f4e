"""`leafmobile search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import leafmobile
from leafmobile.cli.common import AsJson, print_json, print_line, print_rows, suggest_next
from leafmobile.cli.preprocessing import CenterCrop, Colour, Interpolation, Labels, teacher_options
from leafmobile.util.progress import note

if TYPE_CHECKING:
    from leafmobile.searching.job import SearchResult


def search(
    data: Annotated[
        list[Path] | None,
        typer.Argument(metavar="DATA...", help="Folders or zips of photos, or their label files."),
    ] = None,
    teacher: Annotated[
        Path | None,
        typer.Option(help="A run or anyone's file: find the cheapest model that answers as well."),
    ] = None,
    unlabelled: Annotated[
        list[Path] | None, typer.Option(help="More photos, for the teacher. Repeatable.")
    ] = None,
    max_loss: Annotated[
        float | None, typer.Option(help="The points by which it may fall short of the teacher. [default: 1]")
    ] = None,
    max_bytes: Annotated[int | None, typer.Option(help="The largest size of the int8 file.")] = None,
    max_instructions: Annotated[
        float | None, typer.Option(help="Its most instructions on --core, such as 2e7.")
    ] = None,
    max_ms: Annotated[float | None, typer.Option(help="Its longest estimated latency on --core.")] = None,
    core: Annotated[str, typer.Option(help="The emulated core: a53, a55 or a76.")] = "a55",
    target: Annotated[str, typer.Option(help="tflite, onnx, executorch or coreml.")] = "tflite",
    minutes: Annotated[float, typer.Option(help="The time limit.")] = 30,
    out: Annotated[
        Path | None, typer.Option(help="The run folder. [default: runs/<the data's name>]")
    ] = None,
    keep: Annotated[Path | None, typer.Option(help="A folder for every candidate that was finished.")] = None,
    class_map: Annotated[Path | None, typer.Option(help="As for train.")] = None,
    label_source: Annotated[list[str] | None, typer.Option(help="As for train.")] = None,
    group: Annotated[str | None, typer.Option(help="As for train.")] = None,
    healthy: Annotated[list[str] | None, typer.Option(help="As for train.")] = None,
    credit: Annotated[list[str] | None, typer.Option(help="As for train.")] = None,
    risk: Annotated[float | None, typer.Option(help="As for train.")] = None,
    seed: Annotated[int | None, typer.Option(help="As for train.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue an interrupted search.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the run in --out and its exports, at the end.")
    ] = False,
    labels: Labels = None,
    teacher_size: Annotated[
        str | None, typer.Option("--teacher-size", "--size", metavar="PX|HxW", help="The teacher's input.")
    ] = None,
    mean: Colour = None,
    std: Colour = None,
    center_crop: CenterCrop = None,
    interpolation: Interpolation = None,
    as_json: AsJson = False,
) -> None:
    """Find the most accurate classifier within a budget, or the cheapest that answers as a teacher does."""
    result = leafmobile.search(
        data,
        out=out,
        max_bytes=max_bytes,
        max_instructions=max_instructions,
        max_ms=max_ms,
        max_loss=max_loss,
        keep=keep,
        teacher=teacher,
        unlabelled=unlabelled,
        core=core,
        target=target,
        minutes=minutes,
        resume=resume,
        overwrite=overwrite,
        class_map=class_map,
        label_source=label_source,
        group=group,
        healthy=healthy,
        credits=credit,
        risk=risk,
        seed=seed,
        **teacher_options(labels, teacher_size, mean, std, center_crop, interpolation),
    )
    _print(result, as_json)
    if coverage := result.run.card().coverage:
        note(coverage.describe())
    note(f"Candidates: {result.page}")
    suggest_next("eval", data[0] if data and result.record.labelled else "DATA", "--model", result.file.path)


def _print(result: "SearchResult", as_json: bool) -> None:
    from leafmobile.searching.page import side_by_side

    record = result.record
    winner, score = record.winner, record.winner.rounds[-1]
    if as_json:
        figures = {"path": result.run.path, "file": result.file.path, "page": result.page}
        figures |= winner.candidate.model_dump() | result.cost.model_dump()
        taught = (
            winner.student.model_dump() | {"as_good": record.is_as_good(winner)} if winner.student else {}
        )
        accuracy = score.accuracy if record.labelled else None
        print_json(figures | {"accuracy": accuracy} | taught | record.model_dump(include={"teacher", "test"}))
        return
    print_line(f"{result.run.path}: {winner.candidate.name}")
    if pair := side_by_side(record):
        print_rows(pair)
        print_line(f"{pair.caption} {record.verdict()}")
    else:
        print_line(f"{score.accuracy:.1%} right on {score.photos} validation photos")
    print_line(f"{result.file.path}: {result.cost}, within {record.budget}")
