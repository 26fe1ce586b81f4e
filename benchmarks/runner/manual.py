"""The manual's tables of figures, written from the results between two markers."""

import re
from pathlib import Path

from benchmarks.runner import ROOT, results
from benchmarks.runner.benchmark import Figures, Rows, declared
from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file
from leafmobile.util.progress import note

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PLACE = re.compile(r"^(<!-- table (\w+)\.(\w+) -->\n).*?^<!-- end -->$", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"[+\N{MINUS SIGN}]?\d")


def write_tables() -> None:
    for page in PAGES:
        if (text := with_tables(page)) != page.read_text(encoding="utf-8"):
            write_file(page, text)
            note(f"Wrote the tables of {page.name}. Check the figures in the prose around them.")


def with_tables(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return PLACE.sub(lambda place: f"{place[1]}{_table(place[2], place[3])}\n<!-- end -->", text)


def _table(name: str, table: str) -> str:
    tables = {each.__name__: each for each in declared()[name].tables} if name in declared() else {}
    if table not in tables:
        raise InputError(f"The manual has a place for {name}.{table}, which no benchmark declares.")
    command = f"`python -m benchmarks {name}`"
    if not (result := results.read(name)):
        return f"*{command} has no result yet.*"
    release = result["versions"]["leafmobile"]
    rows = _markdown(tables[table](results.figures_of(result)))
    return f"{rows}\n\n*Measured by {command} with release {release}, on {_processor(result['machine'])}.*"


def _processor(machine: Figures) -> str:
    return f"{machine['cpu']} {'with' if machine['int8_dot_product'] else 'without'} int8 dot products"


def _markdown(rows: Rows) -> str:
    headings, *body = ([str(cell) for cell in row] for row in rows)
    columns = list(zip(headings, *body, strict=True))
    rules = ["--:" if all(NUMBER.match(cell) for cell in cells if cell) else "---" for _, *cells in columns]
    first, *rest = (
        "|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in [headings, *body]
    )
    return "\n".join([first, f"|{'|'.join(rules)}|", *rest])
