"""What every runtime provides."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from leafmobile.compiler.signature import Signature
from leafmobile.compiler.verify import Runner


@dataclass(frozen=True)
class Session:
    """An opened file."""

    signature: Signature
    """As the file declares it, which leaves out the preprocessing."""
    run_one: Runner
    """For contiguous arrays in the signature's shapes."""

    def __call__(self, *inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        """For any number of samples, in any memory layout."""
        # ExecuTorch reads any array as if it were contiguous.
        samples = zip(*(np.ascontiguousarray(each)[:, None] for each in inputs), strict=True)
        return tuple(map(np.concatenate, zip(*(self.run_one(*each) for each in samples), strict=True)))


class Runtime(Protocol):
    """The module `leafmobile.compiler.runtimes.<name>`. It may fail to import where its extra is missing."""

    NAME: str
    """What runs the file on this machine, with its version."""

    def open_session(self, path: Path, threads: int) -> Session: ...

    def read_text(self, path: Path, name: str) -> str | bytes:
        """One of the metadata's files."""
