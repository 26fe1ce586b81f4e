"""Models on the emulated phones."""

from collections.abc import Sequence

import numpy as np

from leafmobile.artifacts.contract import CLASSIFIER_OUTPUTS, DETECTOR_OUTPUTS
from leafmobile.bench.candidate import Candidate
from leafmobile.bench.phone import CORES, PhoneRun, run_on_phone
from leafmobile.bench.phone.run import RUNTIME_OF
from leafmobile.bench.results import Result
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note

PHONES = {f"phone:{core}": core for core in CORES}
KERNEL_COUNT = 10

# Arm and x86 kernels round a few int8 values differently, and each such step spreads through later layers.
HOST_TOLERANCE = {"int8": 0.05, "fp16": 0.01, "fp32": 0.001}
_SHARES = (*CLASSIFIER_OUTPUTS, "scores")
"""The outputs that lie between 0 and 1, which that tolerance is for."""

_NO_RUNTIME = f"Only {', '.join(RUNTIME_OF)} files run on the emulated phones."


def runs_on_phones(candidate: Candidate) -> bool:
    return not candidate.target or candidate.target.suffix in RUNTIME_OF


def count_instructions(candidate: Candidate, device: str) -> int:
    return _run(candidate.as_file, device, estimate=False).instructions


def measure_on_phone(candidates: Sequence[Candidate], device: str) -> list[Result]:
    if not any(map(runs_on_phones, candidates)):
        raise InputError(f"{_NO_RUNTIME} Give one of those, or a run folder.")
    return [
        _result(each.as_file, device) if runs_on_phones(each) else each.result(device, _NO_RUNTIME)
        for each in candidates
    ]


def _run(file: Candidate, device: str, estimate: bool) -> PhoneRun:
    note(f"Running {file.name} on an emulated {CORES[PHONES[device]].name}.")
    return run_on_phone(file.path, PHONES[device], file.photo, estimate, *file.inputs[1:])


def _result(file: Candidate, device: str) -> Result:
    run = _run(file, device, estimate=True)
    assert run.milliseconds and file.target
    on_host = dict(zip(DETECTOR_OUTPUTS, file.target.open(file.path)(*file.inputs), strict=False))
    compared = [name for name in _SHARES if name in on_host]
    difference = float(
        np.max([np.abs(run.outputs[name].ravel() - on_host[name].ravel()).max() for name in compared])
    )
    runtime = RUNTIME_OF[file.path.suffix.lower()]
    validated = run.milliseconds.validated and runtime == "ai-edge-litert"
    caveats = [] if validated else ["The estimate is unvalidated: only float LiteRT has published times."]
    return file.result(
        device,
        *caveats,
        runtime=f"{runtime} {run.versions[runtime]}",
        threads=1,
        instructions=run.instructions,
        latency_ms=run.milliseconds.estimate,
        latency_low_ms=run.milliseconds.low,
        latency_high_ms=run.milliseconds.high,
        estimate_validated=validated,
        matches_host=difference <= HOST_TOLERANCE[file.precision],
        largest_difference=difference,
        kernels={kernel.name: kernel.instructions for kernel in run.kernels[:KERNEL_COUNT]},
    )
