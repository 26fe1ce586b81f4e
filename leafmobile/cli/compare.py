"""`leafmobile compare`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import leafmobile
from leafmobile.cli.common import (
    AsJson,
    KnownOnly,
    LabelSource,
    Overwrite,
    print_json,
    print_rows,
    suggest_next,
)
from leafmobile.util.progress import note


def compare(
    runs: Annotated[list[Path], typer.Argument(help="Run folders.")],
    data: Annotated[
        Path | None, typer.Option(help="Labelled photos to compare on. [default: the runs' own test photos]")
    ] = None,
    label_source: LabelSource = None,
    known_only: KnownOnly = False,
    out: Annotated[Path | None, typer.Option(help="Also write the table to this .csv or .md file.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Set runs side by side: accuracy, F1, parameters, FLOPs, size and training time."""
    from leafmobile.report.comparison import check_destination, comparison_table, write_comparison

    if out:
        check_destination(out, overwrite)
    compared = leafmobile.compare(*runs, data=data, label_source=label_source, known_only=known_only)
    if as_json:
        print_json([asdict(run) for run in compared])
    else:
        table = comparison_table(compared)
        print(table.caption)
        print_rows(table)
    if out:
        write_comparison(compared, out, overwrite=overwrite)
        note(f"Table: {out}")
    suggest_next("bench", *runs, "--device", "phone:a55")
