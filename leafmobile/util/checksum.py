"""A checksum that a file carries inside itself, as text in its metadata, whatever its format.

It is `leafmobile-sha256:` and 64 hex digits: the SHA-256 of the file without those digits. The file is
written with `PLACEHOLDER`, and the digits are then filled in, which moves nothing else in it.
"""

import hashlib
import re
from pathlib import Path

from leafmobile.util.errors import InputError

_MARKER = b"leafmobile-sha256:"
_DIGITS = 64

PLACEHOLDER = _MARKER.decode() + "0" * _DIGITS

# Either half of the marker will do, so that damage to it cannot make a file pass for one with no checksum.
_PATTERNS = [
    re.compile(rb"leafmobil.{9}([0-9a-f]{64})", re.DOTALL),
    re.compile(rb"e-sha256:(.{64})", re.DOTALL),
]


class ChecksumError(InputError):
    def __init__(self, path: Path, remedy: str = "Restore it from a copy.") -> None:
        super().__init__(f"{path} is damaged or was changed: it does not match its checksum. {remedy}")


def with_checksum(content: bytes, others: bytes = b"") -> bytes:
    """Fill in the placeholder. `others` is covered too, for a format that is made of several files."""
    start = content.rindex(PLACEHOLDER.encode()) + len(_MARKER)
    return content[:start] + _digest(content, start, others) + content[start + _DIGITS :]


def matches_checksum(content: bytes, others: bytes = b"") -> bool | None:
    """None where it has no checksum, as files from before release 0.5 and from other tools have none."""
    starts = {match.start(1) for pattern in _PATTERNS for match in pattern.finditer(content)}
    if not starts:
        return None
    return any(content[start : start + _DIGITS] == _digest(content, start, others) for start in starts)


def _digest(content: bytes, start: int, others: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in (memoryview(content)[:start], memoryview(content)[start + _DIGITS :], others):
        digest.update(part)
    return digest.hexdigest().encode()
