"""An Android app in a budget. It has a size; the other figures are its model's."""

import zipfile
from pathlib import Path

from leafmobile.util.errors import InputError

APP_SUFFIX = ".apk"


def app_figure(path: Path, metric: str) -> int:
    if metric != "bytes":
        raise InputError(f"An app has only bytes. Gate {metric} on its .tflite.")
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} is missing or damaged. Build it with `leafmobile android`.")
    return path.stat().st_size
