"""`leafmobile phone`: the emulated phones that `bench` and `check` measure on."""

import typer

from leafmobile.cli.common import print_line, suggest_next

app = typer.Typer(help="Manage the emulated phones.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def setup() -> None:
    """Install the emulator and the Arm runtimes into your cache. Safe to interrupt and run again."""
    from leafmobile.bench import phone

    print_line(f"The emulated phones are ready in {phone.setup()}")
    suggest_next("bench", "--device", "phone:a55")
