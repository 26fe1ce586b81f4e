"""A run folder's list of checksums, in the format of `sha256sum`."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file

_LINE = re.compile(r"(?P<digest>[0-9a-f]{64}) [ *](?P<name>.+)")


def sha256_of(file: Path) -> str:
    with file.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()


def write_checksums(listing: Path, files: Iterable[Path]) -> None:
    write_file(listing, "".join(f"{sha256_of(file)}  {file.name}\n" for file in files))


def read_checksums(listing: Path) -> dict[str, str]:
    """By file name."""
    lines = [_LINE.fullmatch(line) for line in listing.read_text("ascii", "replace").splitlines()]
    if not all(lines):
        raise InputError(f"{listing} is damaged. Restore it from a copy.")
    return {line["name"]: line["digest"] for line in lines if line}


def has_digest(file: Path, digest: str) -> bool:
    if sha256_of(file) == digest:
        return True
    # Git on Windows changes the line endings of text files.
    return (
        file.suffix == ".json"
        and hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == digest
    )
