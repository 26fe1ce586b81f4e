"""Files that the apps are built from: downloaded once, and held to a pinned checksum at every use."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from leafmobile.util.errors import LeafmobileError
from leafmobile.util.files import write_file


def fetch_pinned(path: Path, sha256: str, download: Callable[[], bytes], remedy: str) -> Path:
    """Return `path`, a file in the cache. A copy that is missing or damaged there is downloaded anew."""
    if path.is_file():
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                return path
    content = download()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise LeafmobileError(f"{path.name} does not have the pinned checksum, so it was not used. {remedy}")
    write_file(path, content)
    return path
