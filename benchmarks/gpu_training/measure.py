"""Both loops train MobileNetV3-Small at 224 px in the same precision, with the same batches and workers.

The photos are drawn, so that it needs no data. The first epoch is reported apart: ours decodes in it.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

import timm
import torch
from timm.data import create_transform
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

from benchmarks.runner.benchmark import Figures
from harness.leaves import SPOT_COLOURS, draw_leaf
from leafmobile.data.cache import PixelCache
from leafmobile.data.examples import Examples
from leafmobile.data.layouts import read_dataset
from leafmobile.models import build_network
from leafmobile.models.classifier import Classifier
from leafmobile.tasks.classification.objective import ClassificationObjective
from leafmobile.training.hardware import best_hardware
from leafmobile.training.loop import Trainer
from leafmobile.training.prefetch import worker_count
from leafmobile.training.request import make_plan

NETWORK = "mobilenetv3_small_100"
PLAN = make_plan({"arch": f"timm:{NETWORK}", "size": 224, "batch_size": 64})
HARDWARE = best_hardware()
LATER_EPOCHS = 3

Epoch = Callable[[int], int]
"""Trains for the epoch of that number, and returns how many batches that took."""


def write_photos(folder: Path, count: int) -> None:
    classes = list(SPOT_COLOURS.items())
    for seed in range(count):
        label, spots = classes[seed % len(classes)]
        (folder / label).mkdir(parents=True, exist_ok=True)
        draw_leaf(seed, spots, size=512).save(folder / label / f"leaf{seed}.jpg", quality=90)


def plain_loop(photos: Path) -> Epoch:
    device, workers = HARDWARE.device, worker_count(HARDWARE.device)
    folder = ImageFolder(photos, create_transform(PLAN.size, is_training=True))
    loader = DataLoader(
        folder,
        PLAN.batch_size,
        shuffle=True,
        drop_last=True,
        num_workers=workers,
        persistent_workers=workers > 0,
        pin_memory=device.type == "cuda",
    )
    model = timm.create_model(NETWORK, num_classes=len(folder.classes)).to(device)
    optimizer, scaler = torch.optim.AdamW(model.parameters()), HARDWARE.loss_scaler()

    def epoch(_: int) -> int:
        for images, targets in loader:
            with HARDWARE.forward_pass():
                logits = model(images.to(device, non_blocking=True))
                loss = torch.nn.functional.cross_entropy(logits, targets.to(device, non_blocking=True))
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
        return len(loader)

    return epoch


def our_loop(photos: Path, cache: PixelCache) -> Epoch:
    dataset = read_dataset(photos)
    model = cast(Classifier, build_network(PLAN.arch, len(dataset.labels), PLAN.size))
    examples = Examples.decode(dataset.photos, dataset.labels, cache)
    settings = PLAN.settings(len(examples))
    trainer = Trainer(model, ClassificationObjective(model, examples, examples, settings), settings)
    return lambda number: len(list(trainer.steps(number)))


def rates(prepare: Callable[[], Epoch]) -> dict[str, float]:
    def rate(started: float, batches: int) -> float:
        if HARDWARE.device.type != "cpu":
            torch.accelerator.synchronize()
        return round(batches * PLAN.batch_size / (time.perf_counter() - started), 1)

    started, epoch = time.perf_counter(), prepare()
    first = rate(started, epoch(0))
    started = time.perf_counter()
    return {"first_epoch": first, "later_epochs": rate(started, sum(map(epoch, range(1, 1 + LATER_EPOCHS))))}


def measure(count: int) -> Figures:
    with tempfile.TemporaryDirectory() as scratch, PixelCache(PLAN.size, Path(scratch)) as cache:
        photos = Path(scratch, "photos")
        write_photos(photos, count)
        measured = {
            "timm": rates(lambda: plain_loop(photos)),
            "leafmobile": rates(lambda: our_loop(photos, cache)),
        }
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else None
    return {
        "gpu": gpu,
        "hardware": str(HARDWARE),
        "workers": worker_count(HARDWARE.device),
        "photos": count,
        "photos_per_second": measured,
    }


CASES = {NETWORK: partial(measure, 3072)}
