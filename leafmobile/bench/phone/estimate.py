"""From a recording to milliseconds. The benchmark `phone_estimates` fits and checks the constants."""

import re
from dataclasses import dataclass
from statistics import fmean

from leafmobile.bench.phone.disassembly import FLOAT_MULTIPLY, INTEGER_MULTIPLY, Assembly, count_matching
from leafmobile.bench.phone.in_order import in_order_cycles
from leafmobile.bench.phone.recording import Recording
from leafmobile.emulator.cores import Core
from leafmobile.emulator.installation import llvm_tool
from leafmobile.util.programs import run_program

# What a miss of the first cache adds on average, wherever the line comes from and whatever prefetching hides.
MISS_CYCLES = 15.0

# The least and the most that a published time was of its estimate, on devices left out of the fit.
LOW_RATIO, HIGH_RATIO = 0.74, 1.71
MOST_WINDOWS = 120


def milliseconds(cycles: float, l1_misses: int, gigahertz: float, miss_cycles: float = MISS_CYCLES) -> float:
    return (cycles + l1_misses * miss_cycles) / gigahertz / 1e6


@dataclass(frozen=True)
class Milliseconds:
    estimate: float
    low: float
    high: float
    validated: bool
    """False for int8: the range comes from published float times, and no int8 time was found to check it."""

    def __str__(self) -> str:
        caveat = "" if self.validated else ", unvalidated for int8"
        return f"about {self.estimate:.1f} ms ({self.low:.1f} to {self.high:.1f}{caveat})"


def estimate_milliseconds(recording: Recording, assembly: Assembly, core: Core) -> Milliseconds:
    estimate = milliseconds(pipeline_cycles(recording, assembly, core), recording.l1_misses, core.gigahertz)
    integer, floating = (
        count_matching(pattern, recording.blocks, assembly) for pattern in [INTEGER_MULTIPLY, FLOAT_MULTIPLY]
    )
    # Judged by what ran, since a file may mix the two. A float network multiplies hardly any integers.
    is_float = integer < floating / 20
    return Milliseconds(estimate, estimate * LOW_RATIO, estimate * HIGH_RATIO, validated=is_float)


def pipeline_cycles(recording: Recording, assembly: Assembly, core: Core) -> float:
    """Schedule windows of the instruction stream as it really ran, and scale up to the whole."""
    count = min(len(recording.windows), MOST_WINDOWS)
    chosen = [recording.windows[int((i + 0.5) * len(recording.windows) / count)] for i in range(count)]
    windows = [[assembly[word] for block in window for word in block.words] for window in chosen]
    if core.pipeline in ("cortex-a53", "cortex-a55"):
        cycles = [
            in_order_cycles(window, loads_beside_vectors=core.pipeline == "cortex-a55") for window in windows
        ]
    else:
        cycles = _out_of_order_cycles(windows, core.pipeline)
    return recording.instructions * fmean(
        spent / len(window) for spent, window in zip(cycles, windows, strict=True)
    )


def _out_of_order_cycles(windows: list[list[str]], llvm_cpu: str) -> list[int]:
    report = run_program(
        llvm_tool("mca"),
        *["-mtriple=aarch64", f"-mcpu={llvm_cpu}", "-mattr=+all", "-iterations=1"],
        # A window goes on into the function that is called, so the call itself is only a branch.
        "-call-latency=1",
        *["-skip-unsupported-instructions=lack-sched", "-all-views=false", "-summary-view"],
        stdin="".join("\n".join(["# LLVM-MCA-BEGIN", *window, "# LLVM-MCA-END\n"]) for window in windows),
    )
    return [int(cycles) for cycles in re.findall(r"Total Cycles: +(\d+)", report)]
