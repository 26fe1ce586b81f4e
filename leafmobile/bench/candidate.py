"""A model to be measured, and the figures that are the same on every device."""

import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple, Self

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.checksums import sha256_of
from leafmobile.artifacts.exported_file import read_card, write_exported
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.bench.results import Result
from leafmobile.bench.untrained import untrained_int8_graph
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.targets import TARGETS, Target, target_of
from leafmobile.evaluation.job import Evaluation, evaluate
from leafmobile.exporting.graphs import graph_to_write
from leafmobile.imaging.pixels import Pixels, probe_images
from leafmobile.inference.model import load
from leafmobile.models import build_network
from leafmobile.models.cost import Cost, count_cost
from leafmobile.models.stored import load_network
from leafmobile.tasks import TASKS
from leafmobile.util.errors import InputError
from leafmobile.util.files import files_of, size_on_disk
from leafmobile.util.progress import note


class Design(NamedTuple):
    """All that a network's cost depends on."""

    architecture: str
    classes: int
    size: int
    options: tuple[tuple[str, bool | int | float | str], ...]


@dataclass(frozen=True)
class Candidate:
    name: str
    path: Path
    """A run folder or an exported file."""
    target: Target | None
    """None for a run folder."""
    card: Card
    scratch: Path
    data: Path | None = None
    label_source: str | None = None
    trained: bool = True
    made_from: "Candidate | None" = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def open(
        cls, name: str, path: Path, scratch: Path, data: Path | None = None, label_source: str | None = None
    ) -> Self:
        if not path.exists():
            raise InputError(f"There is no {path}. Export it first, or mend the path.")
        target = target_of(path)
        card = read_card(target, path) if target else RunFolder.open(path).card()
        return cls(name, path, target, card, scratch, data, label_source)

    @property
    def precision(self) -> Precision:
        return self.card.export.precision if self.card.export else "fp32"

    @property
    def design(self) -> Design:
        card = self.card
        return Design(card.architecture, card.classes, card.preprocessing.height, tuple(card.options.items()))

    @cached_property
    def cost(self) -> Cost:
        if imported := self.card.imported:
            return Cost(imported.parameters, imported.macs)
        architecture, classes, size, options = self.design
        return count_cost(build_network(architecture, classes, size, options=dict(options)))

    @cached_property
    def inputs(self) -> list[np.ndarray]:
        """What it is timed on: a photo, and a detector's boxes, each as a batch of one."""
        return list(
            TASKS[self.card.task].network_inputs(self.card, probe_images(self.card.preprocessing)[:1])
        )

    @property
    def photo(self) -> Pixels:
        return self.inputs[0]

    @property
    def bytes(self) -> int:
        return size_on_disk(self._stored)

    @cached_property
    def compressed_bytes(self) -> int:
        """Deflated, as in an APK or a download."""
        parts = files_of(self._stored)
        return sum(len(zlib.compress(part.read_bytes(), wbits=-zlib.MAX_WBITS)) for part in parts)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        if not self.data:
            return None
        note(f"Scoring {self.name} ({self.precision}).")
        # The run folder knows which photos it was trained on; a file in a scratch folder does not.
        origin = self.made_from or self
        model = replace(load(self.path), path=origin.path, card=origin.card)
        return evaluate(self.data, model, label_source=self.label_source)

    @cached_property
    def as_file(self) -> "Candidate":
        """Itself if it is an exported file, and otherwise its int8 .tflite."""
        if self.target:
            return self
        run, tflite = RunFolder(self.path), TARGETS["tflite"]
        graph = graph_to_write(run, "int8") if self.trained else untrained_int8_graph(load_network(run))
        path = Path(mkdtemp(dir=self.scratch), f"model{tflite.suffix}")
        write_exported(tflite, graph, self.card, "int8", path, weights_sha256=sha256_of(run.weights_file))
        notes = [*self.notes, "Measured as an int8 .tflite, made for the purpose and not kept."]
        return replace(
            self, path=path, target=tflite, card=read_card(tflite, path), made_from=self, notes=notes
        )

    def result(self, device: str, *notes: str, **figures: Any) -> Result:
        architecture, classes, *_ = self.design
        scored = self.evaluation
        result = Result(
            model=self.name,
            device=device,
            architecture=architecture,
            classes=classes,
            input_size=self.card.input_size,
            precision=self.precision,
            parameters=self.cost.parameters,
            macs=self.cost.macs,
            flops=self.cost.flops,
            bytes=self.bytes,
            compressed_bytes=self.compressed_bytes,
            notes=[*self.notes, *TASKS[self.card.task].TIMING_NOTES, *notes],
        )
        if scored:
            result = replace(result, accuracy=scored.accuracy, photos=scored.count, split=scored.split)
        return replace(result, **figures)

    @property
    def _stored(self) -> Path:
        return self.path if self.target else RunFolder(self.path).weights_file
