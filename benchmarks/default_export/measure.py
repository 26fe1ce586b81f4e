"""`train` or `import`, then `export`, through the command line with default settings.

Each of the four files is scored on the test photos beside the float model.
"""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import leafmobile
from benchmarks.common.runs import trained
from benchmarks.default_export.fine_tuning import fine_tune
from benchmarks.runner.benchmark import Figures
from benchmarks.runner.cache import cached_folder
from benchmarks.runner.command import command
from harness import DATA
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.bench.phone import run_on_phone
from leafmobile.imaging.pixels import probe_images


class Job(NamedTuple):
    data: str
    arch: str | None = None
    imported: str | None = None
    """A network of timm's, which is fine-tuned outside leafmobile first."""


JOBS = {
    **{name: Job(f"small-sets/{name}") for name in ("banana", "chilli", "citrus", "rice", "strawberry")},
    "ibean": Job("ibean"),
    "orchard": Job("orchard/classes"),
    "msnet": Job("small-sets/strawberry", arch="msnet"),
    "rem-shufflenet": Job("small-sets/rice", arch="rem-shufflenet"),
    "mobilenetv3": Job("orchard/classes", imported="mobilenetv3_small_100.lamb_in1k"),
    "resnet18": Job("small-sets/chilli", imported="resnet18.a1_in1k"),
}


def run_of(name: str) -> RunFolder:
    job, data = JOBS[name], DATA / JOBS[name].data
    if not job.imported:
        return trained(data, **({"arch": job.arch} if job.arch else {}))
    folder = cached_folder(f"fine-tuned/{name}", fine_tune.__module__, job.imported, data)
    weights = folder / "model.safetensors"
    if not weights.exists():
        fine_tune(job.imported, data / "train", weights)
    run = RunFolder(cached_folder(f"imported/{name}", __name__, weights, data))
    if not run.card_file.exists():
        command("import", f"timm:{job.imported}", "--weights", weights, "--data", data, "--out", run.path)
    return run


def measure(name: str) -> Figures:
    run = run_of(name)
    files = {file["target"]: file for file in command("export", "--model", run.path, "--target", "all")}

    def right(model: str | Path) -> int:
        scores = leafmobile.evaluate(DATA / JOBS[name].data, model, split="test")
        return round(scores.accuracy * scores.count)

    card, provenance = run.card(), run.provenance()
    assert card.int8_parity and provenance
    photo = probe_images(card.preprocessing)[:1]
    return {
        **JOBS[name]._asdict(),
        "test_photos": sum(photo.split == "test" for photo, _ in provenance.photos),
        "right": {"float": right(run.path)} | {target: right(file["path"]) for target, file in files.items()},
        "bytes": {target: file["bytes"] for target, file in files.items()},
        "instructions": run_on_phone(Path(files["tflite"]["path"]), "a55", photo, False).instructions,
        "estimate": files["tflite"]["float_cost"],
        "validation": asdict(card.int8_parity),
    }


CASES = {name: partial(measure, name) for name in JOBS}
