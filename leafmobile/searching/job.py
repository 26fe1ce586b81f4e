"""`search`: from photos and a budget to a run whose exported file is measured to fit."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.bench.phone import CORES
from leafmobile.bench.phone.installation import require_set_up
from leafmobile.bench.phone.run import RUNTIME_OF
from leafmobile.compiler.targets import find_target
from leafmobile.exporting.job import ExportedFile, export
from leafmobile.searching.cost import Budget, Cost
from leafmobile.searching.halving import Halving
from leafmobile.searching.page import search_page
from leafmobile.searching.record import Record
from leafmobile.training.job import read_photos
from leafmobile.training.request import Request
from leafmobile.training.workspace import Workspace
from leafmobile.util.errors import InputError, LeafmobileError, did_you_mean
from leafmobile.util.files import remove, write_file

DEFAULT_MINUTES = 30
TRAINING_OPTIONS = ("seed", "class_map", "label_source", "group", "healthy", "credits", "risk")
"""Those of `train` that say nothing of the network or its schedule."""


@dataclass(frozen=True)
class SearchResult:
    run: RunFolder
    file: ExportedFile
    cost: Cost
    """Measured on that file."""
    page: Path
    record: Record


def search(
    data: str | Path | Sequence[str | Path],
    *,
    out: str | Path | None = None,
    max_bytes: int | None = None,
    max_ms: float | None = None,
    core: str = "a55",
    target: str = "tflite",
    minutes: float = DEFAULT_MINUTES,
    resume: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> SearchResult:
    """Train the most accurate classifier whose int8 file keeps within `max_bytes`, `max_ms` or both.

    The options are those in `TRAINING_OPTIONS`, as `train` takes them.
    """
    budget = _budget(max_bytes, max_ms, core, target)
    if not minutes > 0:
        raise InputError("--minutes must be above 0.")
    if unknown := [name for name in options if name not in TRAINING_OPTIONS]:
        raise InputError(f"search has no option '{unknown[0]}'.{did_you_mean(unknown[0], TRAINING_OPTIONS)}")
    request = Request.gather({"data": data, "out": out, **options}, config=None)
    asked = Record(budget=budget, minutes=minutes, choices=request.choices | {"class_map": request.class_map})
    workspace = Workspace(request.folder)
    run, folder = workspace.run, request.folder / ".search"
    with workspace.claimed():
        record = _record_to_continue(run, folder, asked) if resume else None
        if record is None or folder.exists():
            if record is None and (folder / "record.json").exists() and not overwrite:
                raise InputError(f"{run.path} holds an unfinished search. Add --resume, or --overwrite.")
            workspace.clear(overwrite or record is not None)
            record = _search(record or asked, request, workspace, folder, anew=record is None)
    return _exported(run, record)


def _search(record: Record, request: Request, workspace: Workspace, folder: Path, anew: bool) -> Record:
    """Leave the winner as the workspace's run."""
    halving = Halving(record, request.data, read_photos(request), folder)
    if anew:
        remove(folder)
        folder.mkdir()
    try:
        halving.run()
    except LeafmobileError:
        if not record.ranked(1):
            remove(folder)
        raise
    shutil.copytree(halving.folder_of(record.winner), workspace.draft.path, dirs_exist_ok=True)
    write_file(workspace.draft.candidates_file, record.model_dump_json(indent=2))
    write_file(workspace.draft.candidates_page, search_page(record))
    workspace.publish()
    remove(folder)
    return record


def _exported(run: RunFolder, record: Record) -> SearchResult:
    [file] = export(run.path, target=record.budget.target)
    cost = record.budget.cost_of(file.path, record.winner.candidate.size)
    if record.budget.room(cost) < 0:
        remove(file.path)
        raise LeafmobileError(
            f"The file of {run.path} takes {cost}, which is over the budget, so it was not kept. "
            "Export it with --float-budget 0, or search again with a slightly lower budget."
        )
    return SearchResult(run, file, cost, run.candidates_page, record)


def _record_to_continue(run: RunFolder, folder: Path, asked: Record) -> Record | None:
    file = folder / "record.json" if folder.exists() else run.candidates_file
    if not file.exists():
        return None
    record = Record.model_validate_json(file.read_bytes())
    if (record.budget, record.choices) != (asked.budget, asked.choices):
        raise InputError(
            f"The search in {run.path} began with another budget or other options ({record.budget}). "
            "Repeat those, or choose another --out."
        )
    return record.model_copy(update={"minutes": asked.minutes})


def _budget(max_bytes: int | None, max_ms: float | None, core: str, target: str) -> Budget:
    limits = [limit for limit in (max_bytes, max_ms) if limit is not None]
    if not limits or not all(limit > 0 for limit in limits):
        raise InputError("Give a budget above 0: --max-bytes, --max-ms or both.")
    if core not in CORES:
        raise InputError(f"There is no core '{core}'. Choose from {', '.join(CORES)}.")
    format = find_target(target)
    if max_ms:
        if format.suffix not in RUNTIME_OF:
            raise InputError(f"{target} does not run on the emulated phones. Give --max-bytes alone.")
        require_set_up()
    return Budget(max_bytes=max_bytes, max_ms=max_ms, core=core, target=format.name)
