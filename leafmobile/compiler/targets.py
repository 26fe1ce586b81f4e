"""The file formats. A new one is a backend, a runtime, an extra of the same name, and a line in `TARGETS`."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leafmobile.compiler.backends.backend import Backend, Metadata, Precision
from leafmobile.compiler.checksums import file_matches_checksum, fill_in_checksum
from leafmobile.compiler.inspectors.contents import ClassifierMetadata, Contents, Inspector
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.runtimes.runtime import ImageSize, Runtime, Session, UnsupportedFileError
from leafmobile.compiler.signature import Signature
from leafmobile.util.checksum import PLACEHOLDER, ChecksumError
from leafmobile.util.errors import InputError, LeafmobileError, did_you_mean, first_line
from leafmobile.util.extras import how_to_install, requirements_of
from leafmobile.util.output import suppress_output

if TYPE_CHECKING:
    from leafmobile.compiler.foreign.graph import ForeignGraph

OPEN_GRAPHS = ("tflite", "onnx")
"""The formats whose graph and metadata we can read when another tool wrote them."""


@dataclass(frozen=True)
class Target:
    name: str
    suffix: str
    precisions: tuple[Precision, ...]
    half_cores: tuple[str, ...] = ()
    """The emulated cores that the gate runs its file on, if that asks for fp16 arithmetic."""

    @property
    def switches_to_half(self) -> bool:
        """Whether its file can ask for fp16 arithmetic, and still run on a core without."""
        return bool(self.half_cores)

    @property
    def runs_here(self) -> bool:
        """False on a system for which its libraries are not made."""
        return bool(requirements_of(self.name))

    @property
    def is_installed(self) -> bool:
        try:
            return all(map(self._module, ("backends", "runtimes")))
        except InputError:
            return False

    @property
    def runtime(self) -> Runtime:
        return self._module("runtimes")

    def write(
        self, graph: Graph, metadata: Metadata, precision: Precision, path: Path, verbose: bool = False
    ) -> None:
        backend: Backend = self._module("backends")
        with suppress_output(verbose):
            backend.write(graph, replace(metadata, checksum=PLACEHOLDER), precision, path)
        fill_in_checksum(path)

    def verify(self, path: Path) -> bool:
        """Refuse a file that does not match its checksum. False if it has none."""
        with self.reading(path):
            matches = file_matches_checksum(path)
        if matches is False:
            raise ChecksumError(path, "Copy or export it again.")
        return bool(matches)

    def open(
        self, path: Path, threads: int = 1, verbose: bool = False, size: ImageSize | None = None
    ) -> Session:
        """`size` is for a file that takes images of any size."""
        self.verify(path)
        with self.reading(path), suppress_output(verbose):
            session = self.runtime.open_session(path, threads, size)
            # Runtimes do their printing, and find most damage, on the first run.
            session.run_one(*session.signature.random_inputs())
        return session

    def read_text(self, path: Path, name: str) -> str | bytes:
        with self.reading(path):
            return self.runtime.read_text(path, name)

    def is_ours(self, path: Path, name: str) -> bool:
        """Whether leafmobile wrote it, with a text of this name inside. It may be damaged all the same."""
        if not self.verify(path):
            with self.reading(path), suppress_output():
                return self.runtime.is_ours(path, name)
        # It is whole, so a text that it lacks was never put in.
        with suppress(InputError):
            return bool(self.read_text(path, name))
        return False

    def inspect(self, path: Path, signature: Signature) -> Contents:
        """For a file that has been opened, so whatever goes wrong here is not damage."""
        contents = Contents()
        try:
            inspector: Inspector = self._module("inspectors")
            with suppress_output():
                inspector.inspect(path, signature, contents)
        except Exception as error:  # a graph that the runtime knows and our reader does not
            contents.failure = first_line(error) or type(error).__name__
        return contents

    def read_classifier_metadata(self, path: Path) -> ClassifierMetadata:
        if self.name not in OPEN_GRAPHS:
            return ClassifierMetadata()
        with self.reading(path):
            return self._module("inspectors", "_metadata").read_metadata(path)

    def read_graph(self, path: Path) -> "ForeignGraph":
        """For one of `OPEN_GRAPHS`."""
        self.verify(path)
        with self.reading(path):
            return self._module("foreign").read(path)

    def _module(self, package: str, suffix: str = "") -> Any:
        if not self.runs_here:
            raise InputError(
                f"The libraries for {self.name} are not made for {platform.system()} on "
                f"{platform.machine()}. Use another format, or Linux on x86-64."
            )
        try:
            with suppress_output():
                return import_module(f"leafmobile.compiler.{package}.{self.name}{suffix}")
        except ModuleNotFoundError as error:
            raise InputError(
                f"{self.name} needs {error.name}, which is not installed. {how_to_install(self.name)}"
            ) from error

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except LeafmobileError:
            raise
        except UnsupportedFileError as error:
            raise InputError(f"{path} {error}") from error
        except Exception as error:  # each runtime has its own kinds for a bad file
            raise InputError(
                f"{path} is damaged, or not a {self.suffix} model ({first_line(error)}). "
                "Copy or export it again."
            ) from error


TARGETS = {
    target.name: target
    for target in [
        Target("tflite", ".tflite", ("int8", "fp16", "fp32"), half_cores=("a55",)),
        Target("onnx", ".onnx", ("int8", "fp16", "fp32")),
        # A .pte has fp16 tensors, which ExecuTorch must rewrite for a core without the type.
        Target("executorch", ".pte", ("int8", "fp32"), half_cores=("a55", "a53")),
        Target("coreml", ".mlpackage", ("int8", "fp16", "fp32")),
    ]
}


def find_target(name: str) -> Target:
    if name not in TARGETS:
        raise InputError(
            f"Unknown target '{name}'.{did_you_mean(name, TARGETS)} Choose from {', '.join(TARGETS)}."
        )
    return TARGETS[name]


def target_of(path: Path) -> Target | None:
    """The format that a path's suffix stands for."""
    return next((target for target in TARGETS.values() if target.suffix == path.suffix.lower()), None)
