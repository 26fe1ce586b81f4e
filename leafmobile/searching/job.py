"""`search`: from photos and a budget to a run whose exported file is measured to fit."""

import hashlib
import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.dataset import Dataset
from leafmobile.data.provenance import content_hash
from leafmobile.exporting.files import ExportedFile, ExportError
from leafmobile.exporting.job import export
from leafmobile.scoring.limits import Limits
from leafmobile.searching.budget import NO_LIMIT, Budget, Cost
from leafmobile.searching.incumbent import Incumbent
from leafmobile.searching.page import search_page
from leafmobile.searching.record import MAX_LOSS, RECORD_FILE, Record
from leafmobile.training.job import read_photos
from leafmobile.training.plan import without_paths
from leafmobile.training.request import TEACHER_OPTIONS, Request
from leafmobile.training.teaching import open_teacher
from leafmobile.training.workspace import Workspace
from leafmobile.util import units
from leafmobile.util.errors import InputError, LeafmobileError, did_you_mean
from leafmobile.util.files import remove, require_our_folder, size_on_disk, staged, write_file
from leafmobile.util.progress import note

if TYPE_CHECKING:
    from leafmobile.searching.halving import Halving

TRAINING_OPTIONS = (
    *("seed", "class_map", "label_source", "group", "healthy", "credits", "risk"),
    *("teacher", "unlabelled", *TEACHER_OPTIONS),
)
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
    data: str | Path | Sequence[str | Path] | None = None,
    *,
    out: str | Path | None = None,
    max_bytes: int | None = None,
    max_instructions: float | None = None,
    max_ms: float | None = None,
    max_loss: float | None = None,
    core: str = "a55",
    target: str = "tflite",
    minutes: float = 30,
    keep: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> SearchResult:
    """Train the most accurate classifier whose int8 file keeps within the limits that are given.

    With a `teacher`, train the cheapest that falls short of it by at most `max_loss` points. The folder
    `keep` gets every finished candidate. The options are those in `TRAINING_OPTIONS`, as `train` takes them.
    """
    limits: dict[str, Any] = {"max_bytes": max_bytes, "max_instructions": max_instructions, "max_ms": max_ms}
    budget = Budget(**limits, core=core, target=target).checked()
    _check_teaching(budget, max_loss, options)
    if not 0 < minutes < math.inf:
        raise InputError("--minutes must be above 0.")
    if unknown := [name for name in options if name not in TRAINING_OPTIONS]:
        raise InputError(f"search has no option '{unknown[0]}'.{did_you_mean(unknown[0], TRAINING_OPTIONS)}")
    request = Request.gather({"data": data, "out": out, **options}, config=None)
    listed, workspace = read_photos(request), Workspace(request.folder)
    if keep and (Path(keep).is_file() or (any(Path(keep).glob("*")) and not resume)):
        raise InputError(f"{keep} is in use. Give --keep a new folder, or an empty one.")
    choices = request.model_dump(mode="json")["choices"] | {"class_map": request.class_map}
    teacher, labels = None, listed.labels
    if path := choices.get("teacher"):
        choices["hold_out"] = True
        described = choices.get("teacher_options", {})
        labels = labels or open_teacher(path, described).card.labels
        teacher = Incumbent.measure(Path(path), described, budget)
        budget = budget if budget.limits else teacher.halved(budget)
        note(f"{path} takes {teacher.cost}. Looking for a student within {budget}.")
    asked = Record(
        budget=budget,
        minutes=minutes,
        choices=without_paths(choices),
        photos=_hash_of(listed),
        replaces=overwrite,
        teacher=teacher,
        max_loss=MAX_LOSS if max_loss is None else max_loss,
        labelled=bool(listed.classes),
    )
    run, folder = workspace.run, workspace.run.unfinished_search
    with workspace.claimed():
        require_our_folder(folder, [folder / RECORD_FILE])
        unfinished = (folder / RECORD_FILE).exists()
        if resume and not unfinished and run.candidates_file.exists():
            return _exported(run, _continued(run.candidates_file, asked))
        if unfinished and not (resume or overwrite):
            raise InputError(f"{run.path} holds an unfinished search. Add --resume, or --overwrite.")
        record = _continued(folder / RECORD_FILE, asked) if resume and unfinished else asked
        workspace.clear(overwrite or record.replaces)
        if record is asked:
            remove(folder)
            write_file(folder / RECORD_FILE, record.model_dump_json())
        from leafmobile.searching.final_scores import on_test_photos  # PyTorch starts only after the checks
        from leafmobile.searching.halving import Halving, Material

        halving = Halving(record, Material(request.data, choices, listed, labels), folder)
        _run(halving, record, folder)
        if path:
            winner = RunFolder(halving.folder_of(record.winner))
            record.test = on_test_photos(open_teacher(path, described), winner)
        for trial in record.finalists if keep else ():
            _copy(halving.folder_of(trial), Path(str(keep), trial.candidate.folder_name))
        _publish_winner(halving, record, workspace, folder)
    return _exported(run, record)


def _check_teaching(budget: Budget, max_loss: float | None, options: Mapping[str, Any]) -> None:
    if not options.get("teacher"):
        if options.get("unlabelled") or max_loss is not None:
            raise InputError("--unlabelled and --max-loss are for a search with a --teacher. Give one.")
        if not budget.limits:
            raise InputError(f"{NO_LIMIT} Or give a --teacher, for a cheaper model that answers as it does.")
    if max_loss is not None and not 0 <= max_loss <= 100:
        raise InputError("--max-loss is in points, from 0 to 100.")


def _run(halving: "Halving", record: Record, folder: Path) -> None:
    try:
        halving.run()
    except LeafmobileError:
        if not record.ranked(1):
            remove(folder)
        raise


def _copy(run: Path, destination: Path) -> None:
    if destination.exists():
        note(f"Leaving {destination} as it is.")
        return
    with staged(destination) as draft:
        shutil.copytree(run, draft)


def _publish_winner(halving: "Halving", record: Record, workspace: Workspace, folder: Path) -> None:
    record.replaces = True  # after a kill from here on, the run in the folder is the search's own
    halving.save()
    shutil.copytree(halving.folder_of(record.winner), workspace.draft.path, dirs_exist_ok=True)
    write_file(workspace.draft.candidates_file, record.model_dump_json(indent=2))
    write_file(workspace.draft.candidates_page, search_page(record))
    workspace.publish()
    # In one step, since a half-deleted search would be resumed. The workspace removes its draft.
    folder.rename(workspace.draft.path / folder.name)


def _exported(run: RunFolder, record: Record) -> SearchResult:
    budget = record.budget
    try:
        # With limits given, it keeps the graph that was fitted to the budget.
        [file] = export(run.path, target=budget.target, limits=Limits())
    except ExportError as error:
        cause = f"the gate refuses the int8 file that fits {budget}. {error}"
    else:
        measured = record.winner.final_cost or record.winner.cost
        cost = measured.model_copy(update={"bytes": size_on_disk(file.path)})
        if budget.room(cost) >= 0:
            return SearchResult(run, file, cost, run.candidates_page, record)
        remove(file.path)
        cause = f"its file takes {cost}, which is over {budget}. Search with a larger budget."
    raise LeafmobileError(
        f"The best model is kept in {run.path}, with {run.candidates_page.name}, but {cause} "
        "`leafmobile export` does not check the budget."
    )


def _continued(file: Path, asked: Record) -> Record:
    try:
        record = Record.model_validate_json(file.read_bytes())
    except ValidationError as error:
        raise InputError(f"{file} is damaged. Start anew with --overwrite, and without --resume.") from error
    if any(getattr(record, name) != getattr(asked, name) for name in ("budget", "choices", "max_loss")):
        raise InputError(
            f"That search began with another budget ({record.budget}) or other options. "
            "Repeat those, or choose another --out."
        )
    if record.photos != asked.photos:
        raise InputError("That search began on other photos. Restore them, or choose another --out.")
    note(f"Resuming after {units.duration(record.seconds)} of the search.")
    return record.model_copy(update={"minutes": asked.minutes})


def _hash_of(listed: Dataset) -> str:
    photos = sorted(
        (content_hash(each), each.label, each.split or "") for each in listed.photos + listed.pool
    )
    return hashlib.sha256(repr(photos).encode()).hexdigest()
