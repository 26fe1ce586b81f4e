"""Load time and peak memory, each model in a new process: in ours, earlier models would hide both."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.runtimes.runtime import ImageSize, Session
from leafmobile.compiler.targets import target_of
from leafmobile.util.errors import LeafmobileError
from leafmobile.util.output import suppress_output
from leafmobile.util.programs import ProgramError, run_program


class Footprint(NamedTuple):
    load_ms: float
    """From opening the model to its first answer."""
    peak_memory_bytes: int | None
    """Beyond what the process held with the runtime imported. None where the system does not say."""


def measure_footprint(path: Path, threads: int, size: ImageSize | None = None) -> Footprint:
    # Multiprocessing would run the caller's script again. -P imports nothing from the working folder.
    try:
        printed = run_program(Path(sys.executable), "-P", "-m", __name__, path, threads, *size or ())
    except ProgramError as error:
        raise LeafmobileError(
            f"{path} did not load in a new process ({error.cause}). Check the free memory."
        ) from error
    return Footprint(*json.loads(printed.splitlines()[0]))


def _measure_here(path: Path, threads: int, size: ImageSize | None) -> Footprint:
    open_model = _import_runtime(path, threads, size)
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # on Linux, forgets the peak of the imports
    before, start = _peak_memory(), perf_counter()
    model = open_model()
    inputs = model.signature.random_inputs()
    model.run_one(*inputs)
    load_ms = 1000 * (perf_counter() - start)
    model.run_one(*inputs)  # ONNX Runtime allocates its lasting buffers on the second run
    after = _peak_memory()
    return Footprint(load_ms, after - before if before and after else None)


def _import_runtime(path: Path, threads: int, size: ImageSize | None) -> Callable[[], Session]:
    if target := target_of(path):
        # Not `target.open`, which runs the file once.
        return partial(target.runtime.open_session, path, threads, size)
    import timm  # noqa: F401 (it takes far more time and memory than any model that it builds)
    import torch

    from leafmobile.tasks.stored import load_network

    def open_run() -> Session:
        network = load_network(RunFolder(path))
        return Session(network.signature, network.run)

    torch.set_num_threads(threads)
    return open_run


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
    threads, *sides = map(int, sys.argv[2:])
    with suppress_output():
        footprint = _measure_here(Path(sys.argv[1]), threads, (sides[0], sides[1]) if sides else None)
    print(json.dumps(footprint), flush=True)
