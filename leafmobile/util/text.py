"""Users' names and text files."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from leafmobile.util.errors import InputError

_SPACES = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def plain(text: str) -> str:
    """Without stray spaces or control codes, and with accents stored one way, as macOS has its own."""
    return _SPACES.sub(" ", unicodedata.normalize("NFC", text)).strip()


def folded(text: str) -> str:
    return plain(text).casefold()


def printable(text: str) -> str:
    """A file's name may hold line breaks, terminal escapes, and bytes that are not Unicode."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def inert(cell: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula, even one that divides lines at semicolons."""
    return re.sub(r"""(^|;)(?=[\s"]*[=+@-])""", r"\1'", printable(cell))


def decoded(content: bytes) -> str:
    """UTF-8, or what Windows saves: UTF-16 with a byte-order mark, or Windows-1252."""
    from bs4 import UnicodeDammit  # slow to import, and most commands read no text

    return (content and UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""


def read_text(file: Path) -> str:
    """With each line ending in `\\n`."""
    return re.sub(r"\r+\n|\r", "\n", decoded(file.read_bytes()))


def parsed_toml(file: Path, advice: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}. {advice}") from error
