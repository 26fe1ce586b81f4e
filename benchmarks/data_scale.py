"""CPU time and peak memory of `data check` and of preparing for training, as a data set grows.

python -m benchmarks.data_scale
"""

import json
import platform
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import ExifTags, Image, ImageDraw

from leafmobile.data.audit import check_data
from leafmobile.data.cache import PixelCache
from leafmobile.data.copies import find_copies, fingerprint
from leafmobile.data.layouts import read_dataset
from leafmobile.data.layouts.tree import Tree
from leafmobile.data.photos import open_photo
from leafmobile.data.prepare import prepare_for_training
from leafmobile.data.sheet import write_contact_sheet
from leafmobile.util.files import write_file

RESULTS = Path(__file__).parent / "results" / "data_scale.json"
COUNTS = [5_000, 50_000]
CLASSES = 20
COPY_EVERY = 50
INPUT_SIZE = 224
PHONE_PHOTO = (16_320, 12_240)  # 200 megapixels

Figures = dict[str, float]


def draw(seed: int) -> Image.Image:
    """A centred, spotted leaf on a plain ground: all alike at a glance, which is hard on a hash."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (96, 96), (170, 165, 175))
    pen = ImageDraw.Draw(image)
    outline = 48 + random.uniform(28, 44, 14) * np.exp(2j * np.pi * np.arange(14) / 14)
    pen.polygon([(point.real, point.imag) for point in outline], fill=(50, 140, 50))
    for spot in random.uniform(26, 70, (10, 2)):
        pen.circle(tuple(spot), random.uniform(2, 5), fill=(80, 45, 20))
    return image


def write_leaves(root: Path, count: int) -> None:
    """Every 50th photo is a smaller copy, in the test split, of the one before."""
    for number in range(count):
        is_copy = number % COPY_EVERY == 1
        source = number - is_copy
        folder = root / ("test" if is_copy else "train") / f"class{source // COPY_EVERY % CLASSES}"
        folder.mkdir(parents=True, exist_ok=True)
        (draw(source).resize((72, 72)) if is_copy else draw(source)).save(folder / f"{number}.jpg")


def write_phone_photos(root: Path, count: int) -> None:
    """Stored sideways, since turning a photo upright needs a second copy in memory."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for number in range(count):
        (root / f"class{number}").mkdir(parents=True)
        image = draw(number).resize(PHONE_PHOTO, Image.Resampling.NEAREST)
        image.save(root / f"class{number}" / "leaf.jpg", exif=exif)


def check(root: Path) -> Figures:
    audit = check_data(root)
    write_contact_sheet(audit, root.parent / "sheet.html")
    planted = sum(int(copy.path.stem) == int(photo.path.stem) + 1 for photo, copy in audit.leaks)
    return {"planted_found": planted, "other_sets_of_copies": len(audit.duplicates) - planted}


def prepare(root: Path) -> Figures:
    with PixelCache(INPUT_SIZE, root.parent) as cache:
        return {"photos_kept": len(prepare_for_training(read_dataset(root), cache, seed=0).photos)}


def search(root: Path) -> Figures:
    fingerprints = [fingerprint(open_photo(path)) for path in Tree(root).photos]
    start = time.process_time()
    find_copies(fingerprints)
    return {"cpu_seconds": round(time.process_time() - start, 2)}


def cost(job: Callable[[Path], Figures], root: Path) -> Figures:
    start = time.process_time()
    figures = job(root)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"cpu_seconds": round(time.process_time() - start, 2), "peak_mb": round(peak / 1e6)} | figures


def main() -> None:
    results: dict[str, object] = {"machine": platform.machine(), "python": platform.python_version()}
    cases = [(f"{count} photos", write_leaves, count, [check, prepare, search]) for count in COUNTS]
    cases.append(("4 photos of 200 megapixels", write_phone_photos, 4, [check]))
    # A process for each job, so that each has its own peak.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, write, count, jobs in cases:
            with TemporaryDirectory() as scratch:
                root = Path(scratch, "data")
                pool.submit(write, root, count).result()
                results[name] = {job.__name__: pool.submit(cost, job, root).result() for job in jobs}
            print(name, results[name])
    write_file(RESULTS, json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
