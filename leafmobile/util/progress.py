"""Progress and notes, all on stderr so that stdout holds results alone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from leafmobile.util.text import printable

T = TypeVar("T")

# Labels and file names are the user's text: never markup or emoji codes.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def note(message: str) -> None:
    console.print("\n".join(map(printable, message.split("\n"))))


@contextmanager
def quietly(quiet: bool = True) -> Iterator[None]:
    """Hold back notes and bars, for work that reports in its own way."""
    before, console.quiet = console.quiet, quiet or console.quiet
    try:
        yield
    finally:
        console.quiet = before


def progress_bar() -> Progress:
    """A bar with the time left, shown on terminals only."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=description)
