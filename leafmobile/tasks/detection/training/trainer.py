"""The classifiers' training loop, with a region network's batches and loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from leafmobile.models.classifier import to_images
from leafmobile.models.regions.network import RegionNetwork
from leafmobile.tasks.detection.training.losses import leaf_loss, region_loss
from leafmobile.tasks.detection.training.sampling import Scene, sample_regions, vary
from leafmobile.tasks.detection.training.scenes import Scenes
from leafmobile.training.loop import NORM_BATCHES, Trainer


def region_batch(
    network: RegionNetwork, scenes: Sequence[Scene], random: np.random.Generator
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Images, boxes, and the boxes' targets and offsets, on the network's device."""
    device = network.pixel_mean.device
    regions = [
        sample_regions(scene, network.TRAINING_REGIONS, network.POSITIVE_OVERLAP, random) for scene in scenes
    ]
    boxes, targets, offsets = (
        torch.tensor(np.stack(part), device=device) for part in zip(*regions, strict=True)
    )
    return to_images(np.stack([scene.pixels for scene in scenes]), device), boxes, targets, offsets


class RegionTrainer(Trainer):
    model: RegionNetwork
    train: Scenes
    val: Scenes

    def _loss(self, batch: np.ndarray, random: np.random.Generator) -> Tensor:
        varied = [vary(scene, random) for scene in self.train.scenes(batch)]
        with self.hardware.autocast():
            return self._judge(varied, self.train.leaf_classes[batch], random)[0]

    @torch.no_grad()
    def _settle_batch_norms(self) -> None:
        """As `update_bn` does, which cannot pass boxes."""
        norms = [each for each in self.model.modules() if isinstance(each, torch.nn.BatchNorm2d)]
        random = np.random.default_rng(self.settings.seed)
        order = random.permutation(len(self.train))
        for seen, batch in enumerate(
            np.array_split(order, self.steps_per_epoch)[: 2 * NORM_BATCHES], start=1
        ):
            for norm in norms:
                norm.momentum = 1 / seen
            self.model.activations(*region_batch(self.model, self.train.scenes(batch), random)[:2])

    @torch.no_grad()
    def _validate(self) -> tuple[float, float]:
        """On the same regions in every epoch. The accuracy is theirs, with the background as a class."""
        self.model.eval()
        random = np.random.default_rng(self.settings.seed)
        # Shuffled, so that hard examples are mined among all classes, as in training.
        batches = np.array_split(
            random.permutation(len(self.val)), -(-len(self.val) // self.settings.batch_size)
        )
        judged = [
            self._judge(self.val.scenes(batch), self.val.leaf_classes[batch], random) for batch in batches
        ]
        loss, accuracy = (torch.stack(part).mean() for part in zip(*judged, strict=True))
        return self._finite(loss), accuracy.item()

    def _judge(
        self, scenes: Sequence[Scene], leaf_classes: np.ndarray, random: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        images, boxes, targets, offsets = region_batch(self.model, scenes, random)
        activations = self.model.activations(images, boxes)
        classes = torch.tensor(leaf_classes, device=images.device)
        loss = region_loss(activations, targets, offsets)
        loss += leaf_loss(activations, classes, self.settings.label_smoothing)
        return loss, (activations.region_logits.argmax(2) == targets).float().mean()
