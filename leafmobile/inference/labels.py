"""The names that a user gives to the outputs of a model that was trained elsewhere."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from leafmobile.util.errors import InputError
from leafmobile.util.text import folded, plain, read_text
from leafmobile.util.wording import some


def read_labels(labels: str | Path | Sequence[str]) -> list[str]:
    """From a file with a name on each line, or from a list."""
    if isinstance(labels, str | Path):
        if not Path(labels).is_file():
            raise InputError(f"There is no file {labels}. Give --labels a file with a name on each line.")
        labels = read_text(Path(labels)).splitlines()
    names = list(filter(None, map(plain, labels)))
    if repeated := [name for name, count in Counter(map(folded, names)).items() if count > 1]:
        raise InputError(f"The labels have {some(repeated)} twice. Give each output a name of its own.")
    return names
