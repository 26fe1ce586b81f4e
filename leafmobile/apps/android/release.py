"""What makes a build one organisation's app, and a later build an update of it."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from leafmobile.apps.android.key import Key
from leafmobile.apps.icon import Icon
from leafmobile.apps.texts import Texts
from leafmobile.util.errors import InputError

EARLIER_DEFAULT_ID = "org.leafmobile.demo"
"""Everyone's, up to leafmobile 0.4."""
VERSION_EPOCH = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
_HIGHEST_VERSION_CODE = 2_100_000_000  # Google Play's limit, which the clock reaches in 2091


@dataclass(frozen=True)
class Release:
    app_id: str
    version_code: int
    texts: Texts
    icon: Icon | None
    """None keeps the project's own."""


def check_options(app_id: str | None, version_code: int | None) -> None:
    if app_id is not None and not re.fullmatch(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", app_id, re.ASCII):
        raise InputError(
            f"{app_id!r} cannot be an app's id. Give --id something like org.example.beans: words "
            "of ASCII letters, digits and underscores, each starting with a letter, joined by dots."
        )
    if version_code is not None and not 1 <= version_code <= _HIGHEST_VERSION_CODE:
        raise InputError(f"Give --version-code a whole number from 1 to {_HIGHEST_VERSION_CODE}.")


def default_id(key: Key) -> str:
    """Android ties an id to one key, so the key gives the id: the same on every machine that has it."""
    return f"org.leafmobile.app_{key.certificate.sha256[:12]}"


def next_version_code(replaced: int = 0) -> int:
    """The clock needs no record of earlier builds, and so rises from one machine to another."""
    code = max(int(time.time()) - VERSION_EPOCH, replaced + 1)
    if code > _HIGHEST_VERSION_CODE:
        raise InputError(f"The next version code, {code}, is too high for Android. Give --version-code.")
    return code
