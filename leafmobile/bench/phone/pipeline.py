"""How many cycles an inference would take if every load hit the first cache."""

import re
from statistics import fmean

from leafmobile.bench.phone.cores import Core
from leafmobile.bench.phone.disassembly import Assembly
from leafmobile.bench.phone.in_order import in_order_cycles
from leafmobile.bench.phone.installation import llvm_tool
from leafmobile.bench.phone.recording import Recording
from leafmobile.util.programs import run_program

MOST_WINDOWS = 120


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
