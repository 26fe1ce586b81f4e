"""What every file format provides, and what is done alike for all of them."""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

import numpy as np

from leafmobile.artifacts.card import Card, ExportRecord, Precision
from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.util.errors import InputError, LeafmobileError, first_line
from leafmobile.util.extras import how_to_install, requirements_of
from leafmobile.util.output import suppress_output

Runner = Callable[..., tuple[np.ndarray, ...]]
"""One photo `[1, H, W, 3]`, and a detector's boxes, to the float32 outputs in the contract's order."""

DESCRIPTIONS = {
    "boxes": "Proposals, the whole leaf first: left, top, right and bottom, as shares of the photo.",
    "familiarity": "Higher is more like the training photos.",
    "embedding": "The pooled features that the card's SVMs read.",
    "scores": "For each box, the background's probability and then each class's.",
    "offsets": "For each box, how to move and resize it.",
}
"""For the formats that describe their tensors."""


def blank_inputs(size: int, boxes: int) -> list[np.ndarray]:
    """For a run whose answer does not matter."""
    grey = np.full((1, size, size, 3), 128, np.uint8)
    return [grey, np.tile(np.array([0, 0, 1, 1], np.float32), (1, boxes, 1))] if boxes else [grey]


class Format(Protocol):
    """The module `leafmobile.compiler.backends.<name>`. It may fail to import where its extra is missing."""

    RUNTIME: str
    """What runs the file on this machine, with its version."""

    def write(self, graph: Graph, card: Card, precision: Precision, path: Path) -> None:
        """The graph is an int8 one for int8, and a float one otherwise."""

    def open_runner(self, path: Path, threads: int) -> Runner: ...

    def read_card(self, path: Path) -> str | bytes:
        """The JSON that `write` embedded."""


class UnsupportedNodeError(InputError):
    def __init__(self, format_name: str, node: Node) -> None:
        super().__init__(
            f"{format_name} has no form of {node.op} that layer {node.layer} can use. "
            "Choose another --target or architecture."
        )


@dataclass(frozen=True)
class Target:
    name: str
    """Also the name of its module and of its extra."""
    suffix: str
    precisions: tuple[Precision, ...]

    @property
    def runs_here(self) -> bool:
        """False on a system for which its libraries are not made."""
        return bool(requirements_of(self.name))

    @property
    def runtime(self) -> str:
        return self._format().RUNTIME

    def write(
        self, graph: Graph, card: Card, precision: Precision, path: Path, verbose: bool = False
    ) -> None:
        float_layers = graph.float_layers() if precision == "int8" else []
        record = ExportRecord(target=self.name, precision=precision, float_layers=float_layers)
        with self._needing_extra(), suppress_output(verbose):
            self._format().write(graph, card.model_copy(update={"export": record}), precision, path)

    def read_card(self, path: Path) -> Card:
        with self._reading(path):
            text = self._format().read_card(path)
        return Card.from_json(text, path)

    def open_runner(self, path: Path, threads: int = 1) -> Runner:
        return self.open(path, threads)[1]

    def open(self, path: Path, threads: int = 1, verbose: bool = False) -> tuple[Card, Runner]:
        card = self.read_card(path)
        with self._reading(path), suppress_output(verbose):
            runner = self._format().open_runner(path, threads)
            # Runtimes do their printing, and find most damage, on the first run.
            runner(*blank_inputs(card.input_size, card.boxes))
        # ExecuTorch reads any array as if it were contiguous.
        return card, lambda *inputs: runner(*map(np.ascontiguousarray, inputs))

    def _format(self) -> Format:
        if not self.runs_here:
            raise InputError(
                f"The libraries for {self.name} are not made for {platform.system()} on "
                f"{platform.machine()}. Use another format, or Linux on x86-64."
            )
        with self._needing_extra(), suppress_output():
            return cast(Format, import_module(f"leafmobile.compiler.backends.{self.name}"))

    @contextmanager
    def _needing_extra(self) -> Iterator[None]:
        try:
            yield
        except ModuleNotFoundError as error:
            raise InputError(
                f"{self.name} needs {error.name}, which is not installed. {how_to_install(self.name)}"
            ) from error

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except LeafmobileError:
            raise
        except Exception as error:  # each runtime has its own kinds for a bad file
            raise InputError(
                f"{path} is damaged, or not a model that leafmobile exported ({first_line(error)}). "
                "Export it again."
            ) from error
