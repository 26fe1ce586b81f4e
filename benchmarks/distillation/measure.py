"""`train --unlabelled` on the orchard. The file is scored on its test photos."""

from pathlib import Path
from typing import Any

import leafmobile
from benchmarks.common.paired import change, photo_by_photo
from benchmarks.common.runs import trained
from benchmarks.runner.benchmark import Figures
from harness import DATA
from leafmobile.bench.emulated import count_on
from leafmobile.bench.foreign import open_candidate

PHOTOS, UNLABELLED = DATA / "orchard" / "classes", DATA / "orchard" / "unlabelled"


def instructions_of(file: Path) -> int:
    return count_on(open_candidate(file.name, file, file.parent, {}), "phone:a55").instructions


def scored(file: Path, reference: Figures | None = None, **options: Any) -> Figures:
    photos = photo_by_photo(file, PHOTOS, **options)
    return {
        "accuracy": photos["accuracy"],
        "interval": photos["interval"],
        "change": reference and change(photos, reference),
        "instructions": instructions_of(file),
        "bytes": file.stat().st_size,
    }


def exported(run: Path) -> Path:
    [file] = leafmobile.export(run, target="tflite")
    return file.path


def with_unlabelled() -> Figures:
    run = trained(PHOTOS, unlabelled=[UNLABELLED])
    return run.card().model_dump(include={"student"}) | scored(exported(run.path))


CASES = {"unlabelled": with_unlabelled}
