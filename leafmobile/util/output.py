"""Keeping what converters and runtimes print off the terminal."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

_STDOUT, _STDERR = 1, 2
# Never closed: a library imported meanwhile may keep it as the stream of its logger.
_NOWHERE = Path(os.devnull).open("w", encoding="utf-8", errors="replace")  # noqa: SIM115


@contextmanager
def suppress_output(verbose: bool = False) -> Iterator[None]:
    """Drop all output, or with `verbose` send it to stderr. By descriptor, since native code prints too."""
    _flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (_STDOUT, _STDERR)}
    try:
        for descriptor in saved:
            os.dup2(saved[_STDERR] if verbose else _NOWHERE.fileno(), descriptor)
        # Python's own streams too: on Windows they fail once their descriptor is no console.
        stream = sys.stderr if verbose else _NOWHERE
        with (
            redirect_stdout(stream),
            redirect_stderr(stream),
            warnings.catch_warnings(action=None if verbose else "ignore"),
        ):
            yield
    finally:
        _flush()
        for descriptor, original in saved.items():
            os.dup2(original, descriptor)
            os.close(original)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
