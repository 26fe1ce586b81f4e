"""`leafmobile demo`."""

from pathlib import Path
from typing import Annotated

import typer

import leafmobile
from leafmobile.cli.bench import print_benchmark
from leafmobile.cli.common import print_line, suggest_next


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the files and the report.")] = Path(
        "leafmobile-demo"
    ),
) -> None:
    """Export the bundled model to every target, benchmark the files, and write a report."""
    shown = leafmobile.run_demo(out)
    print_benchmark(shown.benchmark)
    suggest_next("predict", "--model", shown.files[0].path, "PHOTO")
    print_line(f"Report: {shown.report.resolve()}")
