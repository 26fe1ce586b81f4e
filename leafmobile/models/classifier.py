"""A backbone with all that the exported file's contract adds: normalisation, probabilities, familiarity."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor, nn

from leafmobile.answers import Answers
from leafmobile.data.photos import Pixels
from leafmobile.errors import InputError
from leafmobile.models.architecture import Backbone
from leafmobile.models.familiarity import Familiarity
from leafmobile.models.summary import Summary
from leafmobile.models.texture import Textured, TextureHead


def to_images(pixels: Pixels, device: torch.device | str = "cpu") -> Tensor:
    """Photos as a model takes them: float `[N, 3, H, W]` from 0 to 255, still channels-last in memory."""
    return torch.tensor(pixels.copy(order="C"), device=device).permute(0, 3, 1, 2).float()


class Activations(NamedTuple):
    features: Tensor
    embedding: Tensor
    texture: Tensor
    logits: Tensor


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
        texture_width = backbone.texture_width if isinstance(backbone, Textured) else 0
        self.texture_head = TextureHead(texture_width, classes) if texture_width else None
        self.familiarity = Familiarity(classes, width, texture_width)

    def activations(self, images: Tensor) -> Activations:
        features, texture = self._features_and_texture((images - self.pixel_mean) * self.pixel_scale)
        embedding = self.backbone.forward_head(features)
        return Activations(features, embedding, texture, self.logits(Summary(embedding, texture)))

    def logits(self, summary: Summary) -> Tensor:
        logits = self.head(summary.embedding)
        return logits + self.texture_head(summary.texture) if self.texture_head else logits

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The contract's two outputs: probabilities `[N, K]` and familiarity `[N, 1]`."""
        _, embedding, texture, logits = self.activations(images)
        return logits.softmax(1), self.familiarity(embedding, texture)

    @torch.no_grad()
    def summarise(self, batches: Iterable[Pixels]) -> Summary:
        """On the CPU, wherever the network is."""
        self.eval()
        seen = (self.activations(to_images(pixels, self.pixel_mean.device)) for pixels in batches)
        return Summary.joined(Summary(each.embedding.cpu(), each.texture.cpu()) for each in seen)

    @torch.no_grad()
    def answer(self, pixels: Pixels) -> Answers:
        return Answers(*(output.numpy() for output in self.eval()(to_images(pixels))))

    def _features_and_texture(self, images: Tensor) -> tuple[Tensor, Tensor]:
        if self.texture_head and isinstance(self.backbone, Textured):
            return self.backbone.forward_with_texture(images)
        return self.backbone.forward_features(images), torch.empty(len(images), 0)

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
