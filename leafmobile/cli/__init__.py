"""The `leafmobile` command. Each module is one command and imports the heavy libraries inside it."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from leafmobile.cli import (
    android,
    bench,
    check,
    compare,
    data,
    demo,
    evaluate,
    export,
    guide,
    import_model,
    measure,
    models,
    phone,
    predict,
    search,
    train,
    web,
)
from leafmobile.util.errors import LeafmobileError
from leafmobile.util.progress import note

app = typer.Typer(
    help="From a folder of leaf photos to a verified plant-disease model for a cheap phone.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.add_typer(data.app, name="data")
app.command()(train.train)
app.command()(search.search)
app.command("import")(import_model.import_model)
app.command("eval")(evaluate.evaluate)
app.command()(compare.compare)
app.command()(predict.predict)
app.command()(measure.measure)
app.command()(export.export)
app.command()(bench.bench)
app.command()(check.check)
app.command()(guide.guide)
app.command()(android.android)
app.command()(web.web)
app.command()(models.models)
app.add_typer(phone.app, name="phone")


@app.callback(invoke_without_command=True)
def options(
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if show_version:
        print(f"leafmobile {version('leafmobile')}")
        raise typer.Exit


def main() -> None:
    # A label or file name that the terminal cannot show must not cost the result.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="leafmobile")
    except LeafmobileError as error:
        note(f"Error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        # A full disk or a folder that we may not write to is the user's to mend, not a crash.
        place = f": {error.filename}" if error.filename else ""
        note(f"Error: {error.strerror or error}{place}. Mend that, then run the command again.")
        sys.exit(2)
