"""LeafNet: a network for the cheapest phones, in operations that int8 takes whole."""

from itertools import chain

import torch
from torch import Tensor, nn

from leafmobile.artifacts.settings import Recipe
from leafmobile.models.architecture import Architecture, Options
from leafmobile.models.classifier import LinearClassifier
from leafmobile.models.familiarity import Familiarity
from leafmobile.models.summary import Summary
from leafmobile.models.texture import TextureHead
from leafmobile.models.timm_backbone import timm_backbone

TEXTURE_BLOCKS = range(1, 9)
"""Later ones have learnt the training photos by heart, and would only echo the class layer."""


class LeafNetOptions(Options):
    texture: bool = True


class LeafNet(nn.Module):
    """MobileNetV3-Small's minimal form (Howard et al. 2019): 3 x 3 kernels and ReLU, with no attention."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.trunk = timm_backbone("tf_mobilenetv3_small_minimal_100.in1k", pretrained)
        self.pretrained_cfg = self.trunk.pretrained_cfg
        # ImageNet's 1,024-wide layer is more than half of the weights, and leaves do without it.
        self.trunk.conv_head = nn.Identity()
        blocks = list(chain(*self.trunk.blocks))
        widths = [blocks[index].conv_dw.out_channels for index in TEXTURE_BLOCKS]
        self.texture_width = sum(widths)

    def forward_features(self, images: Tensor) -> Tensor:
        return self.trunk.blocks(self._stem(images))  # 576 x 5 x 5 at 160 px

    def forward_with_texture(self, images: Tensor) -> tuple[Tensor, Tensor]:
        x, means = self._stem(images), []
        for index, block in enumerate(chain(*self.trunk.blocks)):
            if index in TEXTURE_BLOCKS:
                wide = block.bn2(block.conv_dw(block.bn1(block.conv_pw(x))))
                means.append(wide.detach().mean((2, 3)))
                narrow = block.bn3(block.conv_pwl(wide))
                x = narrow + x if block.has_skip else narrow
            else:
                x = block(x)
        return x, torch.cat(means, 1)

    def forward_head(self, features: Tensor) -> Tensor:
        return features.mean((2, 3))

    def _stem(self, images: Tensor) -> Tensor:
        # Unpadded, so that the pixels' mean folds into the bias and the phone is spared a pass over them.
        return self.trunk.bn1(nn.functional.conv2d(images, self.trunk.conv_stem.weight, stride=2))


class TextureClassifier(LinearClassifier):
    """Its logits and its familiarity read the texture as well as the embedding."""

    backbone: LeafNet

    def __init__(self, backbone: LeafNet, classes: int, size: int) -> None:
        super().__init__(backbone, classes, size)
        self.texture_head = TextureHead(backbone.texture_width, classes)
        self.familiarity = Familiarity(classes, self.head.in_features + backbone.texture_width)

    @property
    def keep_float(self) -> list[str]:
        return [*super().keep_float, "texture_head"]

    def extract(self, images: Tensor) -> tuple[Tensor, Summary]:
        features, texture = self.backbone.forward_with_texture(self.normalize(images))
        return features, Summary(self.backbone.forward_head(features), texture)

    def heads(self, summary: Summary) -> list[tuple[nn.Module, Tensor]]:
        return [*super().heads(summary), (self.texture_head, self.texture_head.saturated(summary.extra))]

    def familiarity_input(self, summary: Summary) -> Tensor:
        return torch.cat([inputs for _, inputs in self.heads(summary)], 1)


def _build(classes: int, size: int, pretrained: bool, texture: bool) -> LinearClassifier:
    return (TextureClassifier if texture else LinearClassifier)(LeafNet(pretrained), classes, size)


LEAFNET = Architecture(
    _build, LeafNetOptions, Recipe(size=160, learning_rate=2e-3, head_pace=2, augmentation="field")
)
