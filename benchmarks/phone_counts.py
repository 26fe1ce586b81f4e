"""Count MS-Net's instructions in each runtime on each emulated core, twice over.

python -m benchmarks.phone_counts

It takes the PlantVillage run of benchmarks.main_job.
"""

import os
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import leafmobile
from benchmarks.common import RUNS, save_results
from benchmarks.phone_files import PHOTOS
from leafmobile.bench.phone import CORES, run_on_phone
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.targets import TARGETS
from leafmobile.util.progress import note

RUNNABLE = ["tflite", "onnx", "executorch"]
PRECISIONS: list[Precision] = ["fp32", "int8"]


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def measure(path: Path, target: str, core: str) -> dict[str, Any]:
    started = cpu_seconds()
    run = run_on_phone(path, core, PHOTOS)
    seconds = cpu_seconds() - started
    repeat = run_on_phone(path, core, PHOTOS, estimate=False)
    probabilities, _ = TARGETS[target].open(path)(PHOTOS)
    return {
        "instructions": run.instructions,
        "instructions_repeated": repeat.instructions,
        "milliseconds": str(run.milliseconds),
        "largest_difference_from_host": float(np.abs(run.outputs["probabilities"] - probabilities).max()),
        "cpu_seconds": round(seconds, 1),
        "hottest_kernels": {kernel.name: kernel.instructions for kernel in run.kernels[:3]},
        "versions": run.versions,
    }


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for target, precision in product(RUNNABLE, PRECISIONS):
            path = leafmobile.export(RUNS / "plantvillage", target=target, precision=precision, out=scratch)[
                0
            ].path
            for core in CORES:
                note(f"{path.name} on the {core}")
                rows.append(
                    {"target": target, "precision": precision, "core": core, **measure(path, target, core)}
                )
    save_results("phone_counts", {"runs": rows})


if __name__ == "__main__":
    main()
