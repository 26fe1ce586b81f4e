"""`export`: from a run to its proven files."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from leafmobile.artifacts.exported_file import refuse_foreign
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import BUNDLED, RunFolder
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.quantize.budget import require_float_budget
from leafmobile.compiler.targets import TARGETS, Target, find_target, target_of
from leafmobile.data.cache import PixelCache
from leafmobile.exporting.files import ExportedFile
from leafmobile.exporting.photos import RunPhotos
from leafmobile.scoring.limits import Limits
from leafmobile.util.errors import InputError
from leafmobile.util.files import require_folder
from leafmobile.util.progress import note


def export(
    model: str | Path | None = None,
    *,
    target: str | Sequence[str],
    precision: Precision = "int8",
    data: str | Path | None = None,
    label_source: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    float_budget: float | None = None,
    keep_float: Sequence[str] = (),
    limits: Limits | None = None,
    verbose: bool = False,
) -> list[ExportedFile]:
    """Export a run, or the bundled model, to the targets named or to `all`, and verify each file.

    An export of the same name from another run is replaced only with `overwrite`. With a `float_budget`,
    or layers to `keep_float`, the model is quantised again for these files alone. Otherwise an int8 graph
    that the default limits refuse is quantised again with more layers in float, and the run keeps the one
    that passes.
    """
    targets = _targets([target] if isinstance(target, str) else target, precision)
    _require_int8_with(float_budget, keep_float, precision)
    run = _open_run(model)
    if keep_float and run.int8_file.exists():
        load_graph(run.int8_file).layers_to_keep(keep_float)  # a wrong name is refused at once
    folder = _out_folder(out, run)
    paths = {each: run.export_path(folder, precision, each.suffix) for each in targets}
    folder.mkdir(parents=True, exist_ok=True)
    with PixelCache(run.card().preprocessing, folder) as cache:
        photos = RunPhotos(run, None if data is None else Path(data), label_source, cache)
        photos.record_new_places()
        from leafmobile.exporting.writing import write_files  # PyTorch starts only after the checks

        return write_files(
            run,
            photos,
            paths,
            precision=precision,
            overwrite=overwrite,
            float_budget=float_budget,
            keep_float=keep_float,
            limits=limits,
            verbose=verbose,
        )


def _targets(names: Sequence[str], precision: str) -> list[Target]:
    if precision not in get_args(Precision):
        raise InputError(f"Unknown precision '{precision}'. Choose from {', '.join(get_args(Precision))}.")
    if not names:
        raise InputError(f"Name a target: {', '.join(TARGETS)} or all.")
    named = [find_target(name) for name in names if name != "all"]
    asked = [each for each in TARGETS.values() if each in named or ("all" in names and each.runs_here)]
    able = [target for target in asked if precision in target.precisions]
    if not able:
        raise InputError(
            f"{asked[0].name} has no {precision} form. Choose --precision {' or '.join(asked[0].precisions)}."
        )
    for target in asked:
        if target not in able:
            note(f"Leaving out {target.name}, which has no {precision} form.")
    return able


def _require_int8_with(float_budget: float | None, keep_float: Sequence[str], precision: Precision) -> None:
    require_float_budget(float_budget)
    if (float_budget is not None or keep_float) and precision != "int8":
        option = "--keep-float" if keep_float else "--float-budget"
        raise InputError(f"{option} is for int8. Leave it out for {precision}.")


def _open_run(model: str | Path | None) -> RunFolder:
    path = BUNDLED if model is None else Path(model)
    if path.exists() and (target := target_of(path)):
        refuse_foreign(target, path)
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
