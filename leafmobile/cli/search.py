"""`leafmobile search`."""

from pathlib import Path
from typing import Annotated

import typer

import leafmobile
from leafmobile.cli.common import AsJson, print_json, print_line, suggest_next
from leafmobile.util.progress import note


def search(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="Folders or zips of labelled photos, or their label files."),
    ],
    max_bytes: Annotated[int | None, typer.Option(help="The largest size of the int8 file.")] = None,
    max_ms: Annotated[float | None, typer.Option(help="Its longest estimated latency on --core.")] = None,
    core: Annotated[str, typer.Option(help="The emulated core: a53, a55 or a76.")] = "a55",
    target: Annotated[str, typer.Option(help="tflite, onnx, executorch or coreml.")] = "tflite",
    minutes: Annotated[float, typer.Option(help="The time limit.")] = 30,
    out: Annotated[
        Path | None, typer.Option(help="The run folder. [default: runs/<the data's name>]")
    ] = None,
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
    as_json: AsJson = False,
) -> None:
    """Find and train the most accurate classifier whose file fits a budget."""
    result = leafmobile.search(
        data,
        out=out,
        max_bytes=max_bytes,
        max_ms=max_ms,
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
    )
    winner = result.record.winner
    score = winner.rounds[-1]
    if as_json:
        places = {"path": result.run.path, "file": result.file.path, "page": result.page}
        print_json(
            places | winner.candidate.model_dump() | result.cost.model_dump() | {"accuracy": score.accuracy}
        )
    else:
        print_line(f"{result.run.path}: {winner.candidate.name}")
        print_line(f"{score.accuracy:.1%} right on {score.photos} validation photos")
        print_line(f"{result.file.path}: {result.cost}, within {result.record.budget}")
    note(f"Candidates: {result.page}")
    suggest_next("eval", data[0], "--model", result.file.path)
