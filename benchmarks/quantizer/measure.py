"""Every other photo of `everyday` calibrates each quantiser, and the rest score it."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import leafmobile
from benchmarks.common.runs import subset
from benchmarks.quantizer.peers import peers_of
from benchmarks.runner.benchmark import Figures
from harness import DATA
from harness.photos import find_photos
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.bench.phone.run import PhoneRun, run_file
from leafmobile.compiler.backends.backend import Metadata, Precision
from leafmobile.compiler.cost import instructions
from leafmobile.compiler.ir.execute import run_as_file, to_images
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.ir.half import HalfExecution
from leafmobile.compiler.passes.half import for_half
from leafmobile.compiler.quantize.half import allow_half
from leafmobile.compiler.quantize.pipeline import MOST_BATCHES, quantize
from leafmobile.compiler.targets import TARGETS
from leafmobile.data.examples import BATCH_SIZE
from leafmobile.data.photos import read_pixels
from leafmobile.emulator.cores import CORES
from leafmobile.emulator.qemu import answers
from leafmobile.imaging.augment import augment
from leafmobile.tasks.stored import load_network

NETWORKS = [
    "mobilenetv3_small_100.lamb_in1k",
    "mobilenetv4_conv_small.e2400_r224_in1k",
    "mobilenetv3_large_100.ra_in1k",
    "mobilenetv2_100.ra_in1k",
    "efficientnet_b0.ra_in1k",
]
FLOAT_BUDGET = 0.1
EMULATED_PHOTOS = 2
"""QEMU takes over a minute for a billion instructions in fp16, so the simulation answers for the rest."""
FULLY_EMULATED = (NETWORKS[0], "default")
CLASSES = DATA / "label-files" / "imagenet-classes.txt"
TFLITE = TARGETS["tflite"]


class Comparison:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        photos, classes = find_photos(DATA / "everyday"), CLASSES.read_text().split()
        data = subset("everyday", {each.name: each for each in photos[::2]})
        started = time.process_time()
        self.run = leafmobile.import_model(f"timm:{name}", data=data, out=folder / "run", labels=CLASSES)
        self.import_seconds = time.process_time() - started
        read = partial(read_pixels, size=self.run.card().preprocessing)
        self.calibration, self.scored = (np.stack(list(map(read, photos[start::2]))) for start in (0, 1))
        self.targets = [classes.index(photo.stem) for photo in photos[1::2]]
        self.peers = peers_of(name, self.calibration, self.scored)

    def figures(self) -> Figures:
        in_float, theirs = load_network(self.run).trace(), self.peers.probabilities
        in_half = allow_half(in_float, to_images(self.calibration[:BATCH_SIZE]))
        return {
            "fp32": self._scores(theirs["float"]) | self._costs(in_float, self._written(in_float, "fp32")),
            "fp16": self._ours("fp16", in_half),
            "default": self._ours("default", load_graph(self.run.int8_file))
            | {"cpu_seconds": round(self.import_seconds)},
            "budget": self._within_budget(in_float),
            "nncf": self._scores(theirs["nncf"]) | {"cpu_seconds": round(self.peers.nncf_seconds)},
            "litert": self._litert(),
        }

    def _within_budget(self, in_float: Graph) -> Figures:
        started, random = time.process_time(), np.random.default_rng(0)
        batches = np.array_split(random.permutation(self.calibration), MOST_BATCHES)
        graph = quantize(in_float, (to_images(augment(each, random)) for each in batches), FLOAT_BUDGET)
        seconds = round(time.process_time() - started)
        return self._ours("budget", graph) | {"cpu_seconds": seconds}

    def _ours(self, form: str, graph: Graph) -> Figures:
        """As a Cortex-A55 answers: emulated for the first photos, and simulated for the others."""
        path = self._written(graph, "fp16" if form == "fp16" else "int8")
        simulated = in_fp32 = TFLITE.open(path)(self.scored)[0]
        if graph.allows_half:
            batches, rewritten = np.array_split(self.scored, len(self.scored) // 4), for_half(graph)
            simulated = np.vstack([run_as_file(rewritten, each, kind=HalfExecution)[0] for each in batches])
        count = len(self.scored) if (self.name, form) == FULLY_EMULATED else EMULATED_PHOTOS
        emulated = answers(path, CORES["a55"], self.scored[:count])[0]
        return {
            **self._scores(np.vstack([emulated, simulated[count:]])),
            **self._costs(graph, path),
            "without_fp16": self._scores(in_fp32),
            "emulated_photos": count,
            "on_those": {"emulated": self._scores(emulated), "simulated": self._scores(simulated[:count])},
        }

    def _litert(self) -> Figures:
        """The file is all int8, so this machine gives the Arm runtime's answers."""
        path, (fed, given) = self.peers.litert_file, self.peers.litert_sample
        runs = _on_cores(path, fed)
        difference = np.abs(runs["a55"].output_values[0].astype(int) - given).max()
        counts = _counts(path, runs) | {"levels_from_arm": int(difference)}
        return self._scores(self.peers.probabilities["litert"]) | counts

    def _written(self, graph: Graph, precision: Precision) -> Path:
        TFLITE.write(graph, Metadata(), precision, path := self.folder / "ours.tflite")
        return path

    def _costs(self, graph: Graph, path: Path) -> Figures:
        estimates = {
            "a53": instructions(graph, "a53"),
            "a55": instructions(graph),
            "a55_without_fp16": instructions(replace(graph, allows_half=False)),
        }
        return _counts(path, _on_cores(path, self.scored[:1])) | {
            "allows_half": graph.allows_half,
            "cost_model": {core: round(each) for core, each in estimates.items()},
        }

    def _scores(self, probabilities: np.ndarray) -> Figures:
        """For the first photos."""
        count, classes = len(probabilities), probabilities.argmax(1)
        expected = self.peers.probabilities["float"][:count]
        return {
            "accuracy": float(np.mean(classes == self.targets[:count])),
            "agreement": float(np.mean(classes == expected.argmax(1))),
            "probability_moved": round(float(np.abs(probabilities - expected).sum(1).mean() / 2), 4),
        }


def _on_cores(path: Path, photo: np.ndarray) -> dict[str, PhoneRun]:
    return {core: run_file(path, core, [photo], estimate=False) for core in CORES}


def _counts(path: Path, runs: dict[str, PhoneRun]) -> Figures:
    return {
        "instructions": {core: run.instructions for core, run in runs.items()},
        "memory": {core: run.peak_memory_bytes for core, run in runs.items()},
        "bytes": path.stat().st_size,
    }


def measure(name: str) -> Figures:
    with TemporaryDirectory() as scratch:
        return Comparison(name, Path(scratch)).figures()


CASES = {name: partial(measure, name) for name in NETWORKS}
