"""Trained runs and subsets of the data, which are made once and shared between benchmarks."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomlkit

from benchmarks.runner.cache import cached_folder
from benchmarks.runner.command import command
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.util.files import staged


def trained(*data: Path, **settings: Any) -> RunFolder:
    """The run of `leafmobile train` with these settings. One that was interrupted is resumed."""
    settings.setdefault("seed", 0)
    run = RunFolder(cached_folder(f"trained/{data[0].name}", __name__, data, settings))
    if not run.card_file.exists():
        with TemporaryDirectory() as scratch:
            plain = json.loads(json.dumps({"resume": True, **settings}, default=str))
            (config := Path(scratch, "settings.toml")).write_text(tomlkit.dumps(plain), encoding="utf-8")
            command("train", *data, "--config", config, "--out", run.path)
    return run


def subset(name: str, photos: Mapping[str, Path]) -> Path:
    """A lasting folder with a copy of each photo under its key, since a run goes back to its photos."""
    folder = cached_folder(f"photos/{name}", __name__, photos)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with staged(folder) as draft:
            for path, photo in photos.items():
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(photo, draft / path)
    return folder
