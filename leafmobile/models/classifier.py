"""A backbone with all that the exported file's contract adds: normalisation, probabilities, familiarity."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from leafmobile.imaging.pixels import Pixels
from leafmobile.models.architecture import Backbone
from leafmobile.models.exemplars import Exemplars, support
from leafmobile.models.familiarity import Familiarity
from leafmobile.models.summary import Summary
from leafmobile.models.texture import Textured, TextureHead
from leafmobile.scoring.answers import Answers
from leafmobile.util.errors import InputError


def to_images(pixels: Pixels, device: torch.device | str = "cpu") -> Tensor:
    """Photos as a model takes them: float `[N, 3, H, W]` from 0 to 255, still channels-last in memory."""
    return torch.tensor(pixels.copy(order="C"), device=device).permute(0, 3, 1, 2).float()


class Activations(NamedTuple):
    features: Tensor
    embedding: Tensor
    texture: Tensor
    logits: Tensor


class Verdict(NamedTuple):
    logits: Tensor
    """Of all the heads together."""
    votes: Tensor
    """The exemplars', with no columns where there are none."""


class Classifier(nn.Module):
    pixel_mean: Tensor
    pixel_scale: Tensor

    def __init__(self, backbone: Backbone, classes: int, size: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.size = size
        # One whole number for all three colours: int8 subtracts it exactly, and zero padding stays grey.
        # Fine-tuning absorbs the small difference from the backbone's per-colour values.
        config = backbone.pretrained_cfg
        self.register_buffer("pixel_mean", torch.tensor(255 * fmean(config["mean"])).round())
        self.register_buffer("pixel_scale", torch.tensor(1 / (255 * fmean(config["std"]))))
        width = self._embedding_width()
        self.head = nn.Linear(width, classes)
        texture_width, with_exemplars = 0, False
        if isinstance(backbone, Textured):
            texture_width, with_exemplars = backbone.texture_width, backbone.with_exemplars
        self.texture_head = TextureHead(texture_width, classes) if texture_width else None
        self.exemplars = Exemplars(texture_width, classes) if with_exemplars else None
        self.familiarity = Familiarity(classes, width, texture_width)

    def activations(self, images: Tensor) -> Activations:
        features, summary = self._see(images)
        return Activations(features, *summary, self.verdict(summary).logits)

    def verdict(self, summary: Summary) -> Verdict:
        logits, votes = self.head(summary.embedding), torch.empty(len(summary.embedding), 0)
        if self.texture_head:
            texture = self.texture_head.saturated(summary.texture)
            logits = logits + self.texture_head(texture)
            if self.exemplars:
                votes = self.exemplars(texture)
                logits = logits + self.exemplars.say(votes)
        return Verdict(logits, votes)

    def outputs(self, summary: Summary) -> tuple[Tensor, Tensor]:
        """The contract's two: probabilities `[N, K]` and familiarity `[N, 1]`."""
        logits, votes = self.verdict(summary)
        probabilities, familiarity = logits.softmax(1), self.familiarity(*summary)
        if self.exemplars:
            familiarity = familiarity - self.exemplars.shortfall(support(votes, probabilities))
        return probabilities, familiarity

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.outputs(self._see(images)[1])

    @torch.no_grad()
    def summarise(self, batches: Iterable[Pixels]) -> Summary:
        """On the CPU, wherever the network is."""
        self.eval()
        seen = (self._see(to_images(pixels, self.pixel_mean.device))[1] for pixels in batches)
        return Summary.joined(Summary(each.embedding.cpu(), each.texture.cpu()) for each in seen)

    @torch.no_grad()
    def answer(self, pixels: Pixels) -> Answers:
        return Answers(*(output.numpy() for output in self.eval()(to_images(pixels))))

    def _see(self, images: Tensor) -> tuple[Tensor, Summary]:
        """The last feature map, and what is pooled."""
        images = (images - self.pixel_mean) * self.pixel_scale
        if self.texture_head:
            features, texture = cast(Textured, self.backbone).forward_with_texture(images)
        else:
            features, texture = self.backbone.forward_features(images), torch.empty(len(images), 0)
        return features, Summary(self.backbone.forward_head(features), texture)

    @torch.no_grad()
    def _embedding_width(self) -> int:
        self.eval()
        try:
            features = self.backbone.forward_features(torch.zeros(1, 3, self.size, self.size))
        except (AssertionError, RuntimeError) as error:
            native = self.backbone.pretrained_cfg["input_size"][-1]
            raise InputError(
                f"This architecture does not run at {self.size} px. Use --size {native}."
            ) from error
        return self.backbone.forward_head(features).shape[1]
