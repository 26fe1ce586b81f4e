"""Each count is taken twice, to show how well it repeats."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import leafmobile
from benchmarks.common.runs import trained
from benchmarks.runner.benchmark import Figures
from harness import DATA
from leafmobile.bench.phone import CORES, run_on_phone
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.targets import TARGETS

SIZE = 224
PHOTOS = np.random.default_rng(0).integers(0, 256, (1, SIZE, SIZE, 3), dtype=np.uint8)
RUNNABLE = ["tflite", "onnx", "executorch"]
PRECISIONS: list[Precision] = ["fp32", "int8"]


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def on_core(path: Path, target: str, core: str) -> Figures:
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


def measure(target: str, precision: Precision) -> Figures:
    run = trained(DATA / "small-sets/strawberry", arch="msnet")
    with tempfile.TemporaryDirectory() as scratch:
        [file] = leafmobile.export(run.path, target=target, precision=precision, out=scratch)
        return {core: on_core(file.path, target, core) for core in CORES}


CASES = {f"{target}-{each}": partial(measure, target, each) for target in RUNNABLE for each in PRECISIONS}
