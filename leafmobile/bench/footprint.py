"""Load time and peak memory, each model in a new process: in ours, earlier models would hide both."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends import target_of
from leafmobile.compiler.backends.target import blank_inputs
from leafmobile.util.errors import LeafmobileError
from leafmobile.util.output import suppress_output
from leafmobile.util.programs import ProgramError, run_program


class Footprint(NamedTuple):
    load_ms: float
    """From opening the model to its first answer."""
    peak_memory_bytes: int | None
    """Beyond what the process held with the runtime imported. None where the system does not say."""


def measure_footprint(path: Path, size: int, threads: int, boxes: int = 0) -> Footprint:
    # Multiprocessing would run the caller's script again. -P imports nothing from the working folder.
    try:
        printed = run_program(Path(sys.executable), "-P", "-m", __name__, path, size, threads, boxes)
    except ProgramError as error:
        raise LeafmobileError(
            f"{path} did not load in a new process ({error.cause}). Check the free memory."
        ) from error
    return Footprint(*json.loads(printed.splitlines()[0]))


def _measure_here(path: Path, size: int, threads: int, boxes: int) -> Footprint:
    open_model = _import_runtime(path, threads)
    inputs = blank_inputs(size, boxes)
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # on Linux, forgets the peak of the imports
    before, start = _peak_memory(), perf_counter()
    model = open_model()
    model(*inputs)
    load_ms = 1000 * (perf_counter() - start)
    model(*inputs)  # ONNX Runtime allocates its lasting buffers on the second run
    after = _peak_memory()
    return Footprint(load_ms, after - before if before and after else None)


def _import_runtime(path: Path, threads: int) -> Callable[[], Callable[..., object]]:
    if target := target_of(path):
        # Not `target.open_runner`, which loads the file a second time for its card.
        runtime = import_module(f"leafmobile.compiler.backends.{target.name}")
        return lambda: runtime.open_runner(path, threads)
    import_module("leafmobile.models")
    import_module("torch").set_num_threads(threads)
    run = RunFolder(path)
    return lambda: getattr(run.network(), "run" if run.card().detector else "answer")


def _peak_memory() -> int | None:
    if sys.platform == "linux":
        # Here getrusage would start from the parent's peak.
        kibibytes = re.search(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())
        return 1024 * int(kibibytes[1]) if kibibytes else None
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return None


if __name__ == "__main__":
    with suppress_output():
        footprint = _measure_here(Path(sys.argv[1]), *map(int, sys.argv[2:]))
    print(json.dumps(footprint), flush=True)
