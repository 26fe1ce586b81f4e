"""Users' names and text files."""

import re
import unicodedata
from pathlib import Path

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


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from error
