"""What an export gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.quantize.float_cost import FloatCost
from leafmobile.scoring.limits import Bound
from leafmobile.scoring.parity import Parity
from leafmobile.util.errors import InputError, LeafmobileError, first_line


@dataclass(frozen=True)
class HalfProof:
    """On how many images a file's fp16 arithmetic was checked."""

    simulated: int
    emulated: int

    def __str__(self) -> str:
        emulated = f", and {self.emulated} of them on an emulated Cortex-A55" if self.emulated else ""
        return f"{self.simulated} images in a simulation{emulated}"


@dataclass(frozen=True)
class ExportedFile:
    target: str
    precision: Precision
    path: Path
    bytes: int
    runtime: str
    """What ran the file for the check."""
    checked_on: str
    parity: Parity
    graph_parity: Parity | None
    """Of an int8 file with no photos at hand: against its quantised graph, on made-up images."""
    float_layers: list[str]
    float_cost: FloatCost | None
    """Of an int8 file."""
    half: HalfProof | None = None
    """Of a .tflite or a .pte that computes its float layers in fp16 on the cores that can."""
    checked_against: str = "float model"


class GateError(LeafmobileError):
    """The file's answers are too far from the model's."""

    def __init__(self, message: str, parity: Parity | None = None, breaches: Sequence[Bound] = ()) -> None:
        super().__init__(message)
        self.parity, self.breaches = parity, breaches


@dataclass(frozen=True)
class Refusal:
    """A target whose file the gate refused."""

    target: str
    error: str
    parity: Parity | None
    """None where it never came to be measured."""
    breaches: Sequence[Mapping[str, object]]
    """The `name`, `value` and `limit` of each figure that is past its limit."""


class ExportError(LeafmobileError):
    """One or more targets failed. The others' files are written, and listed in `files`."""

    def __init__(self, failures: dict[str, Exception], files: list[ExportedFile]) -> None:
        super().__init__(
            "\n".join(f"No {name} file was written. {_cause(error)}" for name, error in failures.items())
        )
        self.failures, self.files = failures, files
        self.exit_code = (
            2 if all(isinstance(error, InputError | OSError) for error in failures.values()) else 1
        )

    @property
    def refusals(self) -> list[Refusal]:
        return [
            Refusal(target, str(error), error.parity, list(map(_figures, error.breaches)))
            for target, error in self.failures.items()
            if isinstance(error, GateError)
        ]


def _figures(bound: Bound) -> dict[str, object]:
    return {"name": bound.name, "value": bound.value, "limit": bound.limit}


def _cause(error: Exception) -> str:
    if isinstance(error, LeafmobileError):
        return str(error)
    return f"{type(error).__name__}: {first_line(error)}"
