"""Pl@ntNet-300K: class folders named by species id, and a JSON file of the species' names."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from leafmobile.data.layouts.tree import Entry, Tree
from leafmobile.util.errors import InputError
from leafmobile.util.text import folded, read_text

_NAME_FILE_ENDINGS = ("species_id_2_name", "species_names")


def name_file(tree: Tree) -> Path | None:
    return next((file for file in tree.files(".json") if file.stem.endswith(_NAME_FILE_ENDINGS)), None)


def with_names(by_folder: list[Entry], file: Path) -> list[Entry]:
    """Ids that share a name stay apart, as the set's own classes do."""
    try:
        names = json.loads(read_text(file))
        uses = Counter(map(folded, names.values()))
        labels = {key: name if uses[folded(name)] == 1 else f"{name} ({key})" for key, name in names.items()}
    except (ValueError, AttributeError, TypeError) as error:
        raise InputError(f"{file} is not a table of species ids and names. Download it again.") from error
    if unnamed := [key for entry in by_folder for key in entry.classes if key not in labels]:
        raise InputError(
            f"{file} has no name for the folder '{unnamed[0]}'. Add one, or move the folder out."
        )
    return [replace(entry, classes=tuple(labels[key] for key in entry.classes)) for entry in by_folder]
