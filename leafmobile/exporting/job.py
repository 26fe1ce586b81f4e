"""`export`: write each format, and keep the files that pass the gate."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

from leafmobile.artifacts.checksums import sha256_of
from leafmobile.artifacts.exported_file import write_exported
from leafmobile.artifacts.run_folder import BUNDLED, RunFolder
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.quantize.budget import require_float_budget
from leafmobile.compiler.quantize.float_cost import FloatCost
from leafmobile.compiler.targets import TARGETS, Target, find_target, target_of
from leafmobile.data.cache import PixelCache
from leafmobile.data.examples import Examples
from leafmobile.evaluation.unseen import choose_photos
from leafmobile.exporting.destination import require_replaceable
from leafmobile.exporting.gate import Gate
from leafmobile.exporting.graphs import graph_to_write, quantized_anew
from leafmobile.scoring.parity import Limits, Parity
from leafmobile.util.errors import InputError, LeafmobileError, first_line
from leafmobile.util.files import require_folder, size_on_disk, staged
from leafmobile.util.progress import note


@dataclass(frozen=True)
class ExportedFile:
    target: str
    precision: Precision
    path: Path
    bytes: int
    runtime: str
    """What ran the file for the check."""
    checked_against: str
    checked_on: str
    parity: Parity
    float_layers: list[str]
    float_cost: FloatCost | None
    """Of an int8 file."""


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


def export(
    model: str | Path | None = None,
    *,
    target: str,
    precision: Precision = "int8",
    data: str | Path | None = None,
    label_source: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    float_budget: float | None = None,
    limits: Limits = Limits(),  # noqa: B008 (frozen)
    verbose: bool = False,
) -> list[ExportedFile]:
    """Export a run, or the bundled model, to one target or to `all`, and verify each file.

    An export of the same name from another run is replaced only with `overwrite`. With a `float_budget`,
    the model is quantised again.
    """
    targets = _targets(target, precision)
    run = _open_run(model)
    folder = _out_folder(out, run)
    if float_budget is None:
        graph, card = graph_to_write(run, precision), run.card()
    else:
        _require_int8_with(float_budget, precision)
        graph, card = quantized_anew(run, float_budget)
    folder.mkdir(parents=True, exist_ok=True)
    files: list[ExportedFile] = []
    failures: dict[str, Exception] = {}
    with PixelCache(card.preprocessing, folder) as cache:
        gate = Gate(run, card, graph, precision, _examples(run, data, label_source, cache), limits)
        weights_sha256 = sha256_of(run.weights_file)
        float_cost = FloatCost.of(graph) if precision == "int8" else None
        for each in targets:
            path = run.export_path(folder, precision, each.suffix)
            check_destination = partial(require_replaceable, path, each, run, overwrite)
            try:
                check_destination()
                # Checked again at the end, since another export may take the name in the meantime.
                with staged(path, check_destination) as draft:
                    write_exported(each, graph, card, precision, draft, verbose, weights_sha256)
                    parity = gate.check(each, draft, verbose)
            except Exception as error:  # whatever stops one converter must not cost the others their files
                failures[each.name] = error
                continue
            files.append(
                ExportedFile(
                    target=each.name,
                    precision=precision,
                    path=path,
                    bytes=size_on_disk(path),
                    runtime=each.runtime.NAME,
                    checked_against=gate.reference,
                    checked_on=gate.material,
                    parity=parity,
                    float_layers=graph.float_layers() if precision == "int8" else [],
                    float_cost=float_cost,
                )
            )
    if failures:
        raise ExportError(failures, files) from next(iter(failures.values()))
    return files


def _targets(name: str, precision: str) -> list[Target]:
    if precision not in get_args(Precision):
        raise InputError(f"Unknown precision '{precision}'. Choose from {', '.join(get_args(Precision))}.")
    asked = (
        [target for target in TARGETS.values() if target.runs_here] if name == "all" else [find_target(name)]
    )
    able = [target for target in asked if precision in target.precisions]
    if not able:
        raise InputError(
            f"{name} has no {precision} form. Choose --precision {' or '.join(asked[0].precisions)}."
        )
    for target in asked:
        if target not in able:
            note(f"Leaving out {target.name}, which has no {precision} form.")
    return able


def _require_int8_with(float_budget: float, precision: Precision) -> None:
    require_float_budget(float_budget)
    if precision != "int8":
        raise InputError(f"--float-budget is for int8. Leave it out for {precision}.")


def _open_run(model: str | Path | None) -> RunFolder:
    path = BUNDLED if model is None else Path(model)
    if path.exists() and target_of(path):
        raise InputError(
            f"{path} is not a run folder. Give --model the folder that `leafmobile train` wrote."
        )
    return RunFolder.open(path)


def _out_folder(out: str | Path | None, run: RunFolder) -> Path:
    if out is None:
        return run.export_folder
    if target_of(Path(out)):
        raise InputError(f"{out} looks like a file. Give --out a folder; the file is named after the run.")
    require_folder(Path(out))
    return Path(out)


def _examples(
    run: RunFolder, data: str | Path | None, label_source: str | None, cache: PixelCache
) -> Examples | None:
    """Photos that the quantisation was not fitted on, if there are any."""
    card = run.card()
    if data is not None:
        _, photos = choose_photos(
            Path(data), run.path, card, ["val", None, "test"], label_source, require_labels=False
        )
        if not (examples := Examples.decode(photos, card.labels, cache)):
            raise InputError(
                f"None of the photos in {data} can be read. Check them with `leafmobile data check`."
            )
        return examples
    provenance = run.provenance()
    present = provenance.still_there("val") if provenance else []
    if provenance and len(present) < (count := sum(photo.split == "val" for photo, _ in provenance.photos)):
        note(f"{count - len(present)} of the run's {count} validation photos have moved, changed or gone.")
    return Examples.decode(present, card.labels, cache) or None


def _cause(error: Exception) -> str:
    if isinstance(error, LeafmobileError):
        return str(error)
    return f"{type(error).__name__}: {first_line(error)}"
