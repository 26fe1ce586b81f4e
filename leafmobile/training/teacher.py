"""Distillation (Hinton et al. 2015): learning from another run's answers as well as from the labels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from leafmobile.data.wording import some
from leafmobile.errors import InputError
from leafmobile.run_folder import RunFolder

TEMPERATURE = 2
TEACHERS_SHARE = 0.5


class Teacher:
    def __init__(self, run: RunFolder, labels: Sequence[str]) -> None:
        known = run.card().labels
        places = {label.casefold(): place for place, label in enumerate(known)}
        if lacking := [label for label in labels if label.casefold() not in places]:
            raise InputError(
                f"The teacher {run.path} has no class {some(lacking)}; its classes are {some(known)}. "
                "Rename the data's classes with a --class-map, or choose another --teacher."
            )
        self.run, self.model = run, run.classifier()
        self._columns = [places[label.casefold()] for label in labels]

    @torch.no_grad()
    def logits(self, images: Tensor) -> Tensor:
        """For the student's pictures and the student's classes."""
        if images.shape[-1] != self.model.size:
            images = nn.functional.interpolate(images, self.model.size, mode="bilinear", antialias=True)
        return self.model.activations(images).logits[:, self._columns]

    def blend(self, label_loss: Tensor, logits: Tensor, images: Tensor) -> Tensor:
        student, teacher = (
            (each.float() / TEMPERATURE).log_softmax(1) for each in (logits, self.logits(images))
        )
        divergence = nn.functional.kl_div(student, teacher, reduction="batchmean", log_target=True)
        return (1 - TEACHERS_SHARE) * label_loss + TEACHERS_SHARE * TEMPERATURE**2 * divergence
