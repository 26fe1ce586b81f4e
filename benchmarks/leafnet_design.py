"""What LeafNet and its rivals cost as int8 .tflite files on the small cores. The networks are untrained.

python -m benchmarks.leafnet_design
"""

import tempfile
from pathlib import Path

from benchmarks.common import save_results
from leafmobile.artifacts.exported_file import write_exported
from leafmobile.bench.phone import run_on_phone
from leafmobile.bench.untrained import untrained_int8_graph, write_untrained_run
from leafmobile.compiler.signature import Preprocessing
from leafmobile.compiler.targets import TARGETS
from leafmobile.imaging.pixels import probe_images
from leafmobile.models.stored import load_classifier

CLASSES = 40
CANDIDATES = [
    ("leafnet", 128),
    ("leafnet", 160),
    ("leafnet", 176),
    ("timm:tf_mobilenetv3_small_minimal_100", 160),
    ("mobilenetv3-small", 128),
    ("msnet", 128),
    ("timm:mobilenetv4_conv_small", 96),
]


def measure(architecture: str, size: int, folder: Path) -> dict[str, object]:
    run = write_untrained_run(architecture, CLASSES, size, folder)
    path = run.export_path(folder, "int8", ".tflite")
    write_exported(TARGETS["tflite"], untrained_int8_graph(load_classifier(run)), run.card(), "int8", path)
    photo = probe_images(Preprocessing.stretch(size))[:1]
    counts = {core: run_on_phone(path, core, photo, estimate=False).instructions for core in ("a53", "a55")}
    return {"architecture": architecture, "size": size, "bytes": path.stat().st_size, "instructions": counts}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(*candidate, Path(scratch, str(row))) for row, candidate in enumerate(CANDIDATES)]
    save_results("leafnet_design", {"candidates": rows}, "ai-edge-litert")
