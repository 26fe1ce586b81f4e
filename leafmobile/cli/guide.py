"""`leafmobile guide`, and the options that both apps' commands take."""

from pathlib import Path
from typing import Annotated

import typer

from leafmobile.cli.common import model_arguments, print_line, suggest_next
from leafmobile.util.progress import note

AppModelOption = Annotated[
    Path | None,
    typer.Option("--model", help="A run folder or an exported .tflite. [default: the bundled model]"),
]
GuideOption = Annotated[
    Path | None, typer.Option("--guide", help="Names, advice and languages: see `leafmobile guide`.")
]
IconOption = Annotated[Path | None, typer.Option("--icon", help="A PNG of about 512 pixels a side.")]
NameOption = Annotated[
    str | None,
    typer.Option("--name", help="The app's name, where the guide gives none. [default: leafmobile]"),
]


def guide(
    model: AppModelOption = None,
    language: Annotated[
        list[str] | None,
        typer.Option(help="A tag such as sw or pt-BR. Repeat it for each, the main one first. [default: en]"),
    ] = None,
    out: Annotated[Path, typer.Option(help="The new file.")] = Path("guide.toml"),
) -> None:
    """Write a guide to fill in: the app's name, advice and sentences, in your languages."""
    from leafmobile.apps.blank_guide import write_guide

    print_line(write_guide(model, out=out, languages=language or ["en"]))
    note("Fill it in with a text editor.")
    suggest_next("android", *model_arguments(model), "--guide", out)
