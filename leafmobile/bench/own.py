"""A run folder or a file that leafmobile exported, which its card describes. Opening one needs no PyTorch."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.checksums import sha256_of
from leafmobile.artifacts.exported_file import read_card
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.migrations import RetiredParts
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.bench.candidate import Candidate
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.targets import TARGETS, target_of
from leafmobile.imaging.pixels import Pixels, probe_images
from leafmobile.inference.model import open_model
from leafmobile.models import build_network
from leafmobile.scoring.limits import Limits
from leafmobile.tasks import task_of
from leafmobile.tasks.model import Model
from leafmobile.tasks.stored import load_network, write_exported
from leafmobile.tasks.task import Agreement
from leafmobile.util.errors import InputError
from leafmobile.util.files import files_of

if TYPE_CHECKING:
    from leafmobile.models.cost import Cost


class Design(NamedTuple):
    """All that a network's cost depends on."""

    architecture: str
    classes: int
    size: int
    options: tuple[tuple[str, bool | int | float | str], ...]


@dataclass(frozen=True, kw_only=True)
class OwnModel(Candidate):
    card: Card
    scratch: Path
    trained: bool = True
    made_from: "OwnModel | None" = None

    @classmethod
    def open(
        cls, name: str, path: Path, scratch: Path, data: Path | None = None, label_source: str | None = None
    ) -> Self:
        target = target_of(path)
        card = read_card(target, path) if target else RunFolder.open(path).card()
        notes = list(task_of(card).TIMING_NOTES)
        return cls(
            name=name,
            path=path,
            target=target,
            card=card,
            scratch=scratch,
            data=data,
            label_source=label_source,
            notes=notes,
        )

    @property
    def precision(self) -> Precision:
        return self.card.export.precision if self.card.export else "fp32"

    @property
    def design(self) -> Design:
        card = self.card
        return Design(
            card.architecture,
            task_of(card).classes(card),
            card.preprocessing.height,
            tuple(card.options.items()),
        )

    @cached_property
    def cost(self) -> "Cost":
        from leafmobile.models.cost import Cost, count_cost
        from leafmobile.models.legacy import with_retired_parts

        if imported := self.card.imported:
            return Cost(imported.parameters, imported.macs)
        architecture, classes, size, options = self.design
        network = build_network(architecture, classes, size, options=dict(options))
        if self.card.has_exemplars:
            network = with_retired_parts(network, RetiredParts(outlier_penalty=True, exemplars=True))
        return count_cost(network)

    @property
    def figures(self) -> dict[str, Any]:
        return {
            "architecture": self.card.architecture,
            "classes": self.design.classes or None,
            "input_size": self.card.input_size,
            "parameters": self.cost.parameters,
            "macs": self.cost.macs,
        }

    @cached_property
    def inputs(self) -> list[np.ndarray]:
        """A photo and any other input, each as a batch of one."""
        photo = probe_images(self.card.preprocessing)[:1]
        return list(task_of(self.card).network_inputs(self.card, photo))

    @property
    def photo(self) -> Pixels:
        return self.inputs[0]

    @property
    def files(self) -> list[Path]:
        return list(files_of(self.path if self.target else RunFolder(self.path).weights_file))

    def model(self) -> Model:
        # The run folder knows which photos it was trained on; a file in a scratch folder does not.
        origin = self.made_from or self
        return replace(open_model(self.path), path=origin.path, card=origin.card)

    def agreement_in(self, output: int) -> Agreement:
        task = task_of(self.card)
        return task.agreement_in(self.card, list(task.outputs(self.card))[output])

    @cached_property
    def as_file(self) -> Self:
        """Itself if it is an exported file, and otherwise its int8 .tflite."""
        if self.target:
            return self
        run, tflite = RunFolder(self.path), TARGETS["tflite"]
        graph = self._int8_graph(run)
        path = Path(mkdtemp(dir=self.scratch), f"model{tflite.suffix}")
        write_exported(tflite, graph, self.card, "int8", path, weights_sha256=sha256_of(run.weights_file))
        notes = [*self.notes, "Measured as an int8 .tflite, made for the purpose and not kept."]
        if self.card.int8_parity and Limits().breaches(self.card.int8_parity):
            notes.append("The export gate refuses that file.")
        return replace(
            self, path=path, target=tflite, card=read_card(tflite, path), made_from=self, notes=notes
        )

    def _int8_graph(self, run: RunFolder) -> Graph:
        if run.int8_file.exists():
            return load_graph(run.int8_file)
        from leafmobile.bench.untrained import untrained_int8_graph

        if not self.trained:
            return untrained_int8_graph(load_network(run))
        load_network(run).trace()  # if the network is why there is none, this names the layer
        raise InputError(f"{run.path} was made without int8. `leafmobile export` adds it to the run.")
