"""Runs on the emulated phone, where leafmobile is not installed: two inferences, the second one recorded.

The working folder holds the model and `inputs.npz`. It gets `outputs.npz` and `maps`.
"""

import ctypes
from pathlib import Path

import numpy as np
from arm_runtimes import LOADERS, exit_on_failure, read_inputs

MARKER = 0x1EAF  # the system call that starts and stops probe.c


def main(model: str) -> None:
    infer = LOADERS[Path(model).suffix](model, read_inputs(Path()), 1)
    syscall = ctypes.CDLL(None).syscall
    infer()
    syscall(MARKER)
    outputs = infer()
    syscall(MARKER)
    np.savez("outputs.npz", *outputs, allow_pickle=False)
    Path("maps").write_bytes(Path("/proc/self/maps").read_bytes())


if __name__ == "__main__":
    exit_on_failure(main)
