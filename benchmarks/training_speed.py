"""Photos per second of our training loop and of a plain ImageFolder loop, on MS-Net and ibean.

python -m benchmarks.training_speed
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import cast

import torch
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from benchmarks.common import DATA, save_results
from leafmobile.data.cache import PixelCache
from leafmobile.data.examples import Examples
from leafmobile.data.layouts import read_dataset
from leafmobile.models import build_network
from leafmobile.models.classifier import LinearClassifier
from leafmobile.tasks.classification.objective import ClassificationObjective
from leafmobile.training.loop import Trainer
from leafmobile.training.request import make_plan

PHOTOS = DATA / "ibean" / "train"
PLAN = make_plan({"arch": "msnet"})
ROUNDS = 2

Epoch = Callable[[], int]
"""Trains for one epoch, and returns the number of batches."""


def pretrained(classes: int) -> LinearClassifier:
    return cast(LinearClassifier, build_network(PLAN.arch, classes, PLAN.size, pretrained=True))


def plain_loop(workers: int) -> Epoch:
    steps = [
        transforms.RandomResizedCrop(PLAN.size),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
    ]
    folder = ImageFolder(PHOTOS, transforms.Compose(steps))
    loader = DataLoader(folder, PLAN.batch_size, shuffle=True, drop_last=True, num_workers=workers)
    model = pretrained(len(folder.classes)).train()
    optimizer = torch.optim.AdamW(model.parameters())

    def epoch() -> int:
        for images, targets in loader:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model.activations(255 * images).logits, targets).backward()
            optimizer.step()
        return len(loader)

    return epoch


def our_loop(cache: PixelCache) -> Epoch:
    dataset = read_dataset(PHOTOS)
    model = pretrained(len(dataset.labels))
    trainers: list[Trainer] = []

    def epoch() -> int:
        if not trainers:  # decoding counts towards the first epoch's time
            examples = Examples.decode(dataset.photos, dataset.labels, cache)
            settings = PLAN.settings(len(examples))
            trainers.append(
                Trainer(model, ClassificationObjective(model, examples, examples, settings), settings)
            )
        return len(list(trainers[0].steps(epoch=0)))

    return epoch


if __name__ == "__main__":
    with PixelCache(PLAN.size, Path(tempfile.gettempdir())) as pixels:
        loops = {
            "plain": plain_loop(0),
            "plain_with_2_workers": plain_loop(2),
            "leafmobile": our_loop(pixels),
        }
        seconds, batches = dict.fromkeys(loops, 0.0), dict.fromkeys(loops, 0)
        for _ in range(ROUNDS):
            for name, run_epoch in loops.items():
                started = time.perf_counter()
                batches[name] += run_epoch()
                seconds[name] += time.perf_counter() - started
    rates = {name: round(batches[name] * PLAN.batch_size / seconds[name], 1) for name in loops}
    save_results("training_speed", {"photos_per_second": rates})
