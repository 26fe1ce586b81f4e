"""Writing each format, and keeping the files that pass the gate."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.checksums import sha256_of
from leafmobile.artifacts.exported_file import read_unchanged_card
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.ownership import unless_unwritable
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.float_cost import FloatCost
from leafmobile.compiler.targets import Target
from leafmobile.exporting.files import ExportedFile, ExportError, GateError
from leafmobile.exporting.finalize import Int8, finalize
from leafmobile.exporting.gate import Gate, Proof, QuantizationError
from leafmobile.exporting.photos import RunPhotos
from leafmobile.models.network import Network
from leafmobile.scoring.limits import Limits
from leafmobile.tasks.stored import load_network, write_exported
from leafmobile.util.checksum import ChecksumError
from leafmobile.util.errors import InputError
from leafmobile.util.files import size_on_disk, staged
from leafmobile.util.progress import note
from leafmobile.util.scratch import Scratch


def write_files(
    run: RunFolder,
    photos: RunPhotos,
    paths: Mapping[Target, Path],
    *,
    precision: Precision,
    overwrite: bool,
    float_budget: float | None,
    keep_float: Sequence[str],
    limits: Limits | None,
    verbose: bool,
) -> list[ExportedFile]:
    network, card = load_network(run), run.card()
    with Scratch.beside(next(iter(paths.values())).with_name("export")) as scratch:
        gate = Gate(network, card, precision, photos, limits or Limits())
        forms = (
            _int8_forms(run, card, network, gate, photos, float_budget, keep_float, limits)
            if precision == "int8"
            else [(gate.float_graph, card)]
        )
        attempts = []
        for number, form in enumerate(forms):
            attempts.append(_Attempt(run, *form, precision, overwrite, scratch.draft / str(number)))
            attempts[-1].write(paths, gate, verbose)
            if not attempts[-1].too_coarse:
                break
        chosen = attempts[0] if attempts[-1].too_coarse else attempts[-1]
        if float_budget is None and not keep_float and chosen.proofs and chosen.card is not card:
            with unless_unwritable(run):
                Int8(chosen.graph, chosen.card).store_in(run)
                note(f"{run.path} keeps this int8 graph, so that later exports give the same file.")
        return chosen.publish(paths)


def _int8_forms(
    run: RunFolder,
    card: Card,
    network: Network,
    gate: Gate,
    photos: RunPhotos,
    budget: float | None,
    keep_float: Sequence[str],
    limits: Limits | None,
) -> Iterator[Int8]:
    """To be tried in turn. The user's own limits judge them, but never ask for more than the default ones."""
    if budget is not None:
        card = card.model_copy(update={"float_budget": budget})
    elif not keep_float and card.int8_parity and run.int8_file.exists():
        yield Int8(load_graph(run.int8_file), card)
        sound = limits and not Limits().breaches(card.int8_parity)
        if sound or card.float_budget is not None or not photos.can_quantize:
            return
        note("The gate refuses the run's int8 graph, so it is quantised again.")
    graph = gate.float_graph
    pinned = replace(graph, keep_float=graph.keep_float | graph.layers_to_keep(keep_float))
    for form in islice(finalize(network, pinned, card, *photos.for_quantizing()), 1 if limits else None):
        # So that the user's layers count towards what float is said to cost.
        yield Int8(replace(form.graph, keep_float=graph.keep_float), form.card)


@dataclass
class _Attempt:
    """One graph's files. They lie in `folder` until they are published."""

    run: RunFolder
    graph: Graph
    card: Card
    precision: Precision
    overwrite: bool
    folder: Path
    proofs: dict[Target, Proof] = field(default_factory=dict)
    failures: dict[str, Exception] = field(default_factory=dict)

    @property
    def too_coarse(self) -> bool:
        return any(isinstance(error, QuantizationError) for error in self.failures.values())

    @cached_property
    def _weights_sha256(self) -> str:
        return sha256_of(self.run.weights_file)

    def write(self, paths: Mapping[Target, Path], gate: Gate, verbose: bool) -> None:
        self.folder.mkdir(parents=True)
        for target, path in paths.items():
            draft = self.folder / path.name
            try:
                require_replaceable(path, target, self.run, self.overwrite)
                self._write_best(target, draft, gate, verbose)
            except Exception as error:  # whatever stops one converter must not cost the others their files
                self.failures[target.name] = error

    def _write_best(self, target: Target, draft: Path, gate: Gate, verbose: bool) -> None:
        """With fp16 arithmetic where the format can ask for it and the gate passes it, and else without."""
        graph = self.graph
        if target.switches_to_half and self.precision == "fp16":
            graph = gate.with_half_if_sound(graph)
        refusal = None
        if target.switches_to_half and graph.allows_half:
            try:
                return self._write_one(graph, target, draft, gate, verbose)
            except GateError as error:  # from any part of the gate, since this machine may have fp16 too
                refusal = error
        self._write_one(replace(graph, allows_half=False), target, draft, gate, verbose)
        if refusal:
            note(f"The file computes in fp32, since the gate refused it with fp16 arithmetic. {refusal}")

    def _write_one(self, graph: Graph, target: Target, draft: Path, gate: Gate, verbose: bool) -> None:
        write_exported(target, graph, self.card, self.precision, draft, verbose, self._weights_sha256)
        self.proofs[target] = gate.check(graph, target, draft, verbose)

    def publish(self, paths: Mapping[Target, Path]) -> list[ExportedFile]:
        files = []
        for target in self.proofs:
            path = paths[target]
            try:
                # Checked again, since another export may have taken the name in the meantime.
                with staged(
                    path, partial(require_replaceable, path, target, self.run, self.overwrite)
                ) as draft:
                    (self.folder / path.name).rename(draft)
                files.append(self._described(target, path))
            except (InputError, OSError) as error:
                self.failures[target.name] = error
        if self.failures:
            raise ExportError(self.failures, files) from next(iter(self.failures.values()))
        return files

    def _described(self, target: Target, path: Path) -> ExportedFile:
        int8, graph = self.precision == "int8", self.graph
        if target.switches_to_half and not self.proofs[target].half:
            graph = replace(graph, allows_half=False)
        return ExportedFile(
            target=target.name,
            precision=self.precision,
            path=path,
            bytes=size_on_disk(path),
            runtime=target.runtime.NAME,
            **self.proofs[target]._asdict(),
            float_layers=self.graph.float_layers() if int8 else [],
            float_cost=FloatCost.of(graph) if int8 else None,
        )


def require_replaceable(path: Path, target: Target, run: RunFolder, overwrite: bool) -> None:
    """A run replaces its own export. Another run's takes `overwrite`, and all else stays."""
    if not os.path.lexists(path):
        return
    remedy = "Move or delete it, or give --out another folder."
    if path.is_symlink():
        raise InputError(f"{path} is a link, and is not what this command writes. {remedy}")
    try:
        card = read_unchanged_card(target, path)
    except ChecksumError as error:
        raise InputError(f"{path} is damaged, or was changed since its export. {remedy}") from error
    except InputError as error:
        raise InputError(f"{path} exists, and is not what this command writes. {remedy}") from error
    if not (overwrite or run.made(card)):
        raise InputError(
            f"{path} was exported from another run. Give --out another folder, or add --overwrite."
        )
