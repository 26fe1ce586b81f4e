"""Outside programs: where those that we fetch are kept, and running them."""

import os
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from leafmobile.util.errors import LeafmobileError


class ProgramError(LeafmobileError):
    def __init__(self, program: str, cause: str) -> None:
        super().__init__(f"{program} failed: {cause}")
        self.cause = cause


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "leafmobile", name).resolve()


def _last_complaint(stderr: str, stdout: str) -> str:
    return stderr.strip().rpartition("\n")[2]


def run_program(
    program: Path,
    *arguments: object,
    stdin: str = "",
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    complaint: Callable[[str, str], str] = _last_complaint,
) -> str:
    """What the program prints. If it fails, the `complaint` in its stderr and stdout becomes the error."""
    finished = subprocess.run(
        list(map(str, [program, *arguments])),
        input=stdin,
        capture_output=True,
        cwd=folder,
        env=environment,
        errors="replace",
    )
    if finished.returncode:
        said = complaint(finished.stderr, finished.stdout).rstrip(".")
        raise ProgramError(program.name, said or f"exit status {finished.returncode}")
    return finished.stdout
