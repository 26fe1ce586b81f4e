"""A model to be measured, and the figures that are the same on every device."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from leafmobile.bench.results import Result
from leafmobile.compiler.runtimes.runtime import ImageSize, Session
from leafmobile.compiler.targets import TARGETS, Target
from leafmobile.compiler.verify import LARGEST_PATTERN_ERROR, OutputError, pattern_error
from leafmobile.evaluation.job import evaluate
from leafmobile.tasks.evaluation import Evaluation
from leafmobile.tasks.model import Model
from leafmobile.tasks.task import Agreement
from leafmobile.util.progress import note

# Arm and x86 kernels round a few int8 values differently, and each such step spreads through later layers.
HOST_TOLERANCE = {"int8": 0.05, "fp16": 0.01, "fp32": 0.001}


@dataclass(frozen=True, kw_only=True)
class Candidate(ABC):
    name: str
    path: Path
    """A run folder or a file."""
    target: Target | None
    """None for a run folder."""
    data: Path | None = None
    label_source: str | None = None
    among: frozenset[Path] | None = None
    """The photos of `data` that it may be scored on."""
    notes: list[str] = field(default_factory=list)

    @property
    @abstractmethod
    def precision(self) -> str | None: ...

    @property
    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """The fields of `Result` that describe its network."""

    @property
    @abstractmethod
    def inputs(self) -> list[np.ndarray]:
        """What it is timed on."""

    @property
    @abstractmethod
    def files(self) -> list[Path]:
        """Those that count towards its size."""

    @abstractmethod
    def model(self) -> Model:
        """To be scored on photos."""

    @property
    def companions(self) -> Sequence[Path]:
        """The other files that it needs, relative to its folder."""
        return ()

    @property
    def open_size(self) -> ImageSize | None:
        """What a runtime is told, in case the file takes images of any size."""
        return None

    @property
    def as_file(self) -> Self:
        return self

    def agreement_in(self, output: int) -> Agreement:
        return "values"

    def open_session(self, threads: int = 1) -> Session:
        assert self.target
        return self.target.open(self.path, threads, size=self.open_size)

    @property
    def bytes(self) -> int:
        return sum(file.stat().st_size for file in self.files)

    @cached_property
    def compressed_bytes(self) -> int:
        """Deflated, as in an APK or a download."""
        return sum(len(zlib.compress(file.read_bytes(), wbits=-zlib.MAX_WBITS)) for file in self.files)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        if not self.data:
            return None
        note(f"Scoring {self.name}" + (f" ({self.precision})." if self.precision else "."))
        return evaluate(self.data, self.model(), label_source=self.label_source, among=self.among)

    def agreement(self, elsewhere: Sequence[np.ndarray]) -> dict[str, Any]:
        """The fields of `Result` that compare another machine's outputs for `inputs` with this one's."""
        session = self.open_session()
        here, there = session.real_values(session.run_one(*self.inputs)), session.real_values(elsewhere)
        errors, patterns = [0.0], [0.0]
        for index, spec in enumerate(session.signature.outputs):
            expected, actual = here[index].ravel(), there[index].ravel()
            if expected.size != actual.size:
                errors.append(1)
            elif (agreement := self.agreement_in(index)) and expected.size:
                if agreement == "values":
                    errors.append(OutputError.between(expected, actual).largest)
                # Among a few levels of a quantised output, one step of rounding would change the pattern.
                qparams = session.qparams.get(spec.name)
                if qparams is None or np.ptp(expected) > 10 * qparams.scale:
                    patterns.append(pattern_error(expected, actual))
        difference = float(np.max(errors))
        tolerance = HOST_TOLERANCE.get(self.precision or "", HOST_TOLERANCE["int8"])
        matches = difference <= tolerance and max(patterns) <= LARGEST_PATTERN_ERROR
        return {"matches_host": matches, "largest_difference": difference}

    def result(self, device: str, *notes: str, **figures: Any) -> Result:
        macs, scored = self.figures["macs"], self.evaluation
        result = Result(
            model=self.name,
            device=device,
            **self.figures,
            precision=self.precision,
            flops=None if macs is None else 2 * macs,
            bytes=self.bytes,
            compressed_bytes=self.compressed_bytes,
            **self._delegation,
            notes=[*self.notes, *notes],
        )
        if scored:
            result = replace(result, accuracy=scored.accuracy, photos=scored.count, split=scored.split)
        return replace(result, **figures)

    @cached_property
    def _delegation(self) -> dict[str, Any]:
        if self.target != TARGETS["tflite"]:
            return {}
        from leafmobile.compiler.inspectors.tflite_delegates import outside_xnnpack, refused_by_gpu

        return {
            "outside_xnnpack": outside_xnnpack(self.path, self.open_size),
            "refused_by_gpu_delegate": refused_by_gpu(self.path),
        }
