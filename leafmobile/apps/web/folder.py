"""The folder that a web app is written to. A user may keep other files in it, such as .git or CNAME."""

import json
import re
from pathlib import Path

from leafmobile.apps.web.site import GENERATOR, HASHED_NAME, RELEASE, Files
from leafmobile.util.errors import InputError
from leafmobile.util.files import remove, require_folder, write_file


def require_replaceable(folder: Path) -> None:
    """It must be absent, empty, a web app of ours, or what a first build left when it was killed."""
    require_folder(folder)
    names = [entry.name for entry in folder.iterdir()] if folder.exists() else []
    unfinished = all(re.fullmatch(rf"{HASHED_NAME}|\.unfinished-.*", name) for name in names)
    if not (unfinished or _holds_our_release(folder)):
        raise InputError(
            f"{folder} has files in it, and is not a folder that this command wrote. Give --out a new one."
        )


def write_site(folder: Path, files: Files) -> None:
    """In their order, the page last. The release before stays whole until the new one is."""
    for path, content in files.items():
        write_file(folder / path, content)
    current = {path.partition("/")[0] for path in files}
    for entry in folder.iterdir():
        if re.fullmatch(HASHED_NAME, entry.name) and entry.name not in current:
            remove(entry)


def _holds_our_release(folder: Path) -> bool:
    try:
        return json.loads((folder / RELEASE).read_bytes())["generator"] == GENERATOR
    except (OSError, ValueError, LookupError, TypeError):
        return False
