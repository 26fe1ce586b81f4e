"""`leafmobile data check`."""

from pathlib import Path
from typing import Annotated

import typer

from leafmobile.cli.common import AsJson, DataArgument, print_json, print_table, suggest_next
from leafmobile.util.progress import note

app = typer.Typer(help="Look into a data set.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def check(
    data: DataArgument,
    sheet: Annotated[
        Path | None,
        typer.Option(help="The .html file to write the contact sheet to. [default: a temporary folder]"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Count the photos; find unreadable ones, copies across splits and conflicting labels."""
    from leafmobile.data.audit import check_data
    from leafmobile.data.sheet import check_destination, write_contact_sheet

    if sheet:
        check_destination(sheet)
    audit = check_data(data)
    sheet = write_contact_sheet(audit, sheet)
    if as_json:
        print_json(audit.as_json() | {"contact_sheet": sheet})
    else:
        rows = [
            [name, count, *(split[name] for split in audit.splits.values())]
            for name, count in audit.classes.items()
        ]
        print_table(["class", "photos", *audit.splits], rows)
        print(f"\n{audit.summary()}")
    note(f"Contact sheet: {sheet}")
    if len(audit.classes) > 1:
        suggest_next("train", data)
