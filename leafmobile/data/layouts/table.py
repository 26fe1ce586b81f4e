"""CSV files with a row for each photo: its name, then its class or a 0 or 1 for every class."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from leafmobile.data.dataset import Split
from leafmobile.data.layouts.tree import Entry, Tree, split_named
from leafmobile.data.photos import is_photo
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.text import folded, plain, read_text
from leafmobile.util.wording import some

SUFFIXES = (".csv", ".tsv")

_FILE_HEADING = re.compile(r"(image|img|photo|picture)?(file)?(name|path|id)?")
_SPLIT_HEADINGS = {"split", "set", "subset", "dataset", "partition"}
# A column with one of the first names is the class whatever else the table holds.
_LABEL_HEADINGS = ["label", "labels", "class", "classname", "labelname"]
_LIKELY_HEADINGS = {"classes", "category", "disease", "diagnosis", "condition", "target"}
_TICKS = {"1", "1.0", "1,0", "true", "yes", "x"}
_BLANKS = {"0", "0.0", "0,0", "false", "no", ""}


class NoClassColumnError(InputError):
    """The table lists photos, but may hold something other than their labels."""


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read(tree: Tree, files: list[Path], *, guess: bool) -> list[Entry]:
    """With `guess`, a table's only other column is the class, whatever its heading."""
    entries: list[Entry] = []
    doubts = {}
    for file in files:
        try:
            entries += _read_file(tree, file, guess)
        except NoClassColumnError as doubt:
            doubts[file] = doubt
    # A table of something else is harmless, and so is a competition's test.csv without labels.
    dispensable = {None, "test", *(entry.split for entry in entries)} if entries else set()
    for file, reason in doubts.items():
        if guess and tree.label_file_split(file) not in dispensable:
            raise reason
        note(f"Ignoring {file}, which has no column of photos with a column of classes.")
    return entries


def label_tables(tree: Tree) -> list[Path]:
    # A competition's sample_submission.csv looks like labels, and they are all made up.
    return [file for file in tree.files(*SUFFIXES) if "submission" not in file.name.lower()]


def _read_file(tree: Tree, file: Path, guess: bool) -> list[Entry]:
    rows = _parse(file)
    file_column = _file_column(tree, rows)
    if file_column is None:
        raise NoClassColumnError(f"No column of {file} names a photo in {tree.root}. Put them in one folder.")
    header, rows = _header_and_body(tree, rows, file_column)
    keys = [_key(heading) for heading in header]
    split_column = next((column for column, key in enumerate(keys) if key in _SPLIT_HEADINGS), None)
    others = {
        column: heading
        for column, heading in enumerate(header)
        if column not in (file_column, split_column) and not _FILE_HEADING.fullmatch(keys[column])
    }
    class_columns = _class_columns(file, others, rows, guess)

    entries = []
    file_split = tree.label_file_split(file)
    for row in rows:
        if any(row.cells[len(header) :]):
            raise InputError(
                f"Line {row.line} of {file} has more cells than there are headings. "
                "Put quotes around a name that contains the separator."
            )
        if len(class_columns) == 1:
            classes = [row[class_columns[0]]]
        else:
            classes = [header[column] for column in class_columns if row[column].lower() in _TICKS]
        split = file_split if split_column is None else _row_split(file, row, split_column)
        entries.append(Entry(tree.locate(row[file_column], file, split), tuple(classes), split))
    return entries


def _parse(file: Path) -> list[_Row]:
    """The rows with two cells or more, which leaves out titles and blank lines."""
    text = read_text(file)

    def rows(separator: str) -> list[_Row]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        return [_Row(reader.line_num, cells) for cells in reader if len(cells) > 1]

    try:
        # The separator is what divides the most lines. A comma, the likeliest in a name, loses a tie.
        found = max(map(rows, "\t;|,"), key=len)
        if text.count('"') % 2 and any("\n" in cell for row in found for cell in row.cells):
            raise csv.Error("a cell runs on over several lines")
    except csv.Error as error:
        raise InputError(f"{file} is not a valid CSV file: {error}. Look for an unclosed quote.") from error
    return [_Row(row.line, list(map(plain, row.cells))) for row in found]


def _file_column(tree: Tree, rows: list[_Row]) -> int | None:
    """The column that names the most photos. Row numbers may too, so a fitting heading comes first."""

    def rank(column: int) -> tuple[bool, int]:
        cells = {row[column] for row in rows}
        found = sum(bool(tree.matches(cell)) for cell in cells)
        headed = any(_key(row[column]) and _FILE_HEADING.fullmatch(_key(row[column])) for row in rows[:10])
        return headed and found > 0, found

    ranks = {column: rank(column) for column in range(max((len(row.cells) for row in rows), default=0))}
    return max((column for column in ranks if ranks[column][1]), key=ranks.__getitem__, default=None)


def _header_and_body(tree: Tree, rows: list[_Row], file_column: int) -> tuple[list[str], list[_Row]]:
    first = next(index for index, row in enumerate(rows) if tree.matches(row[file_column]))
    # Above the first photo that we have may stand a title, the header and rows of missing photos.
    above = [row for row in rows[:first] if sum(map(bool, row.cells)) > 1]
    above = [row for row in above if not is_photo(Path(row[file_column]))]
    if not above:
        header = [f"column {column + 1}" for column in range(len(rows[first].cells))]
        return header, [row for row in rows if row[file_column] and sum(map(bool, row.cells)) > 1]
    top = max(above, key=lambda row: (sum(map(_is_heading, row.cells)), sum(map(bool, row.cells))))
    return top.cells, [
        row for row in rows if row.line > top.line and row[file_column] and row.cells != top.cells
    ]


def _class_columns(file: Path, headings: dict[int, str], rows: list[_Row], guess: bool) -> list[int]:
    """One column of class names, or several of ticks."""
    by_key = {_key(heading): column for column, heading in headings.items()}
    if named := [by_key[key] for key in _LABEL_HEADINGS if key in by_key]:
        return named[:1]
    not_ticks = [
        f"'{heading}' has '{row[column]}' on line {row.line}"
        for column, heading in headings.items()
        if (row := next((row for row in rows if row[column].lower() not in _TICKS | _BLANKS), None))
    ]
    if len(headings) > 1 and not not_ticks:
        return list(headings)
    likely = [column for key, column in by_key.items() if key in _LIKELY_HEADINGS]
    if len(likely) == 1:
        return likely
    if len(headings) == 1 and guess:
        return list(headings)
    raise NoClassColumnError(
        f"Cannot tell which column of {file} holds the class ({some(not_ticks) or 'none is left'}). "
        "Name that column 'label', or keep only columns of 0 and 1 beside the photos' names."
    )


def _row_split(file: Path, row: _Row, column: int) -> Split | None:
    split = split_named(row[column])
    if row[column] and not split:
        raise InputError(
            f"Line {row.line} of {file} has the split '{row[column]}'. "
            "Write train, val or test, or rename the column if it does not hold splits."
        )
    return split


def _key(heading: str) -> str:
    """A heading without its spelling. The row numbers that pandas writes have none."""
    return re.sub(r"^unnamed: \d+$|[ _-]", "", folded(heading))


def _is_heading(cell: str) -> bool:
    key = _key(cell)
    return bool(key) and (key in {*_LABEL_HEADINGS, *_LIKELY_HEADINGS} or bool(_FILE_HEADING.fullmatch(key)))
