"""Both papers' ablations and comparisons, on PlantVillage's test photos.

python -m benchmarks.ablations [--size PX] [--scratch-epochs N] [--pretrained-epochs N] [RUN...]

The papers' scale is --size 224 --scratch-epochs 60 --pretrained-epochs 30, which wants a GPU.
It continues where it stopped. Given runs, it trains only those. The results hold all that have finished.
"""

import argparse
import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

import leafmobile
from benchmarks.ablations_plan import EXPORTED, TABLES, TRAININGS, Row, species_of
from benchmarks.common import DATA, RUNS, paired_interval, save_results
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.bench.phone import run_on_phone
from leafmobile.data.dataset import Photo
from leafmobile.data.examples import class_indices
from leafmobile.data.layouts import read_dataset
from leafmobile.data.photos import read_pixels
from leafmobile.data.provenance import content_hash
from leafmobile.models.cost import count_cost
from leafmobile.models.stored import load_classifier
from leafmobile.scoring.metrics import confusion_matrix, score, wilson_interval
from leafmobile.util.files import write_file

DISEASES = DATA / "plantvillage"
# Of PlantVillage only the training photos: the species run chooses its best epoch on some of those.
SPECIES = [DISEASES / "train", DATA / "plantdoc"]

Figures = dict[str, Any]


@dataclass(frozen=True)
class Schedule:
    size: int
    scratch_epochs: int
    pretrained_epochs: int

    def folder(self, name: str) -> Path:
        return RUNS / "ablations" / f"{name}-{self.size}px-{self.epochs(name)}-epochs"

    def record(self, name: str) -> Path:
        return self.folder(name).with_suffix(".json")

    def epochs(self, name: str) -> int:
        from_scratch = name != "species" and TRAININGS[name]["arch"] == "rem-shufflenet"
        return self.scratch_epochs if from_scratch else self.pretrained_epochs

    def train(self, name: str, data: Path | list[Path], **choices: Any) -> RunFolder:
        return leafmobile.train(
            data,
            out=self.folder(name),
            size=self.size,
            epochs=self.epochs(name),
            int8=name == EXPORTED,
            resume=True,
            **choices,
        )


def species_run(schedule: Schedule) -> RunFolder:
    class_map = {name: species_of(name) for folder in SPECIES for name in read_dataset(folder).classes}
    run = schedule.train("species", SPECIES, arch="msnet", options={"search": False}, class_map=class_map)
    held_out = {content_hash(photo) for photo in read_dataset(DISEASES).photos if photo.split != "train"}
    if any(content_hash(photo) in held_out for folder in SPECIES for photo in read_dataset(folder).photos):
        raise SystemExit("The species run has seen photos that the disease runs are scored on.")
    return run


def measure(name: str, schedule: Schedule) -> Figures:
    choices, figures = dict(TRAININGS[name]), Figures()
    if choices.get("init") == "species":
        species = species_run(schedule)
        choices["init"] = species.path
        figures["species"] = {"labels": species.card().labels, **species.card().scores["val"].model_dump()}
    started = time.process_time()
    run = schedule.train(name, DISEASES, **choices)
    figures["cpu_seconds"] = round(time.process_time() - started)
    if run.search_file.exists():
        search = json.loads(run.search_file.read_text())
        figures["search"] = {"found": search["found"], "kept": search["kept"]}
    cost = count_cost(load_classifier(run))
    return {
        "parameters": cost.parameters,
        "macs": cost.macs,
        "val_accuracy": round(run.card().scores["val"].accuracy, 4),
        **on_test_photos(run.path),
        **figures,
        **({"int8_files": int8_files(run)} if name == EXPORTED else {}),
    }


def on_test_photos(path: Path) -> Figures:
    model, photos = leafmobile.load(path), held_out_photos()
    labels, targets = model.card.labels, class_indices(photos, model.card.labels)
    pixels = np.stack([read_pixels(photo.path, model.card.preprocessing) for photo in photos])
    batches = np.array_split(pixels, len(pixels) // 32)
    predicted = np.concatenate([model.answer(batch).classes for batch in batches])
    scored, wrong = score(confusion_matrix(targets, predicted, len(labels))), predicted != targets
    return {
        "accuracy": round(scored.accuracy, 4),
        "interval": [round(end, 4) for end in wilson_interval(int(np.sum(~wrong)), len(photos))],
        "macro_f1": round(scored.macro_f1, 4),
        "mistakes": np.flatnonzero(wrong).tolist(),
    }


def held_out_photos() -> list[Photo]:
    return read_dataset(DISEASES).split("test")


def int8_files(run: RunFolder) -> Figures:
    files = {file.target: file for file in leafmobile.export(run.path, target="all")}
    figures: Figures = {
        target: {"bytes": file.bytes, "float_layers": file.float_layers, "gate": asdict(file.parity)}
        for target, file in files.items()
    }
    [fp32] = leafmobile.export(run.path, target="tflite", precision="fp32")
    photo = read_pixels(held_out_photos()[0].path, run.card().preprocessing)[None]
    figures["tflite"]["test_accuracy"] = on_test_photos(files["tflite"].path)["accuracy"]
    figures["tflite"]["a55_instructions"] = {
        file.precision: run_on_phone(file.path, "a55", photo, estimate=False).instructions
        for file in (fp32, files["tflite"])
    }
    return figures


def table_row(row: Row, runs: dict[str, Figures], count: int) -> Figures:
    figures: Figures = {"run": row.run, "paper_accuracy": row.paper_accuracy}
    if row.against in runs:
        before, after = (set(runs[name]["mistakes"]) for name in (row.against, row.run))
        lost, gained = len(after - before), len(before - after)
        figures |= {
            "against": row.against,
            "change_points": round(100 * (gained - lost) / count, 2),
            "interval_points": paired_interval(lost, gained, count),
        }
    return figures


def results(schedule: Schedule) -> Figures:
    records = {name: schedule.record(name) for name in TRAININGS}
    runs = {name: json.loads(record.read_text()) for name, record in records.items() if record.exists()}
    count = len(held_out_photos())
    tables = {
        title: [table_row(row, runs, count) for row in rows if row.run in runs]
        for title, rows in TABLES.items()
    }
    for figures in runs.values():
        del figures["mistakes"]
    return {"schedule": asdict(schedule), "test_photos": count, "tables": tables, "runs": runs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--scratch-epochs", type=int, default=7)
    parser.add_argument("--pretrained-epochs", type=int, default=4)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=", ".join(TRAININGS))
    arguments = parser.parse_args()
    if unknown := set(arguments.runs) - set(TRAININGS):
        parser.error(f"There is no run {', '.join(unknown)}. Choose from {', '.join(TRAININGS)}.")
    schedule = Schedule(arguments.size, arguments.scratch_epochs, arguments.pretrained_epochs)
    for name in arguments.runs or TRAININGS:
        if not schedule.record(name).exists():
            write_file(schedule.record(name), json.dumps(measure(name, schedule)))
    save_results("ablations", results(schedule), "timm", "ai-edge-litert")


if __name__ == "__main__":
    main()
