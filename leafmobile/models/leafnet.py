"""LeafNet: a network for the cheapest phones."""

from itertools import chain

import torch
from torch import Tensor, nn

from leafmobile.models.classifier import LinearClassifier, Summary
from leafmobile.models.familiarity import Familiarity
from leafmobile.models.options import LEAFNET_BLOCKS, LEAFNET_WIDEST
from leafmobile.models.pruning import prune_expansion, prune_last_layer
from leafmobile.models.texture import TextureHead
from leafmobile.models.timm_backbone import timm_backbone

TRUNK, MINIMAL_TRUNK = "mobilenetv3_small_100.lamb_in1k", "tf_mobilenetv3_small_minimal_100.in1k"
TEXTURE_DEPTH = 9
"""Later blocks have learnt the training photos by heart, and would only echo the class layer."""
LAST_STAGE = 8
"""The first block of it. The blocks after it add to its output, so the last layer fits without them."""
FEATURES_PER_DISCOUNTED = 29
"""For the familiarity's matrix, which would otherwise be a quarter of a small network's file."""


class _UnpaddedStem(nn.Module):
    """The pixels' mean then folds into the bias, and the phone is spared a pass over them.

    It is a module so that reports have a name for it. Its weight stays in the trunk.
    """

    def forward(self, images: Tensor, weight: Tensor) -> Tensor:
        return nn.functional.conv2d(images, weight, stride=2)


class LeafNet(nn.Module):
    """The trunk of MobileNetV3-Small (Howard et al. 2019), or of its minimal form."""

    def __init__(
        self, pretrained: bool, minimal: bool, depth: int = LEAFNET_BLOCKS, width: int = LEAFNET_WIDEST
    ) -> None:
        super().__init__()
        self.trunk = timm_backbone(MINIMAL_TRUNK if minimal else TRUNK, pretrained)
        self.pretrained_cfg, self.stem = self.trunk.pretrained_cfg, _UnpaddedStem()
        # ImageNet's 1,024-wide layer is more than half of the weights, and leaves do without it.
        self.trunk.conv_head = nn.Identity()
        *blocks, last = chain(*self.trunk.blocks)
        if depth <= LAST_STAGE:
            # The first dropped block's expansion is a pretrained last layer for those before it.
            last.conv, last.bn1 = blocks[depth].conv_pw, blocks[depth].bn1
        stages = (
            nn.Sequential(*(each for each in stage if each not in blocks[depth:]))
            for stage in self.trunk.blocks
        )
        self.trunk.blocks = nn.Sequential(*stages)
        for block in blocks[1:depth]:
            prune_expansion(block, width)
        prune_last_layer(last.conv, last.bn1, width)
        self._texture_blocks = range(1, min(depth, TEXTURE_DEPTH))
        self.texture_width = sum(blocks[index].conv_dw.out_channels for index in self._texture_blocks)

    def forward_features(self, images: Tensor) -> Tensor:
        return self.trunk.blocks(self._stem(images))  # 576 x 8 x 8 at 256 px

    def forward_with_texture(self, images: Tensor) -> tuple[Tensor, Tensor]:
        x, means = self._stem(images), []
        for index, block in enumerate(chain(*self.trunk.blocks)):
            if index in self._texture_blocks:
                wide = block.bn2(block.conv_dw(block.bn1(block.conv_pw(x))))
                means.append(wide.detach().mean((2, 3)))
                narrow = block.bn3(block.conv_pwl(block.se(wide)))
                x = narrow + x if block.has_skip else narrow
            else:
                x = block(x)
        return x, torch.cat(means, 1)

    def forward_head(self, features: Tensor) -> Tensor:
        return features.mean((2, 3))

    def _stem(self, images: Tensor) -> Tensor:
        return self.trunk.bn1(self.stem(images, self.trunk.conv_stem.weight))


class TextureClassifier(LinearClassifier):
    """Its logits and its familiarity read the texture as well as the embedding."""

    backbone: LeafNet

    def __init__(self, backbone: LeafNet, classes: int, size: int) -> None:
        super().__init__(backbone, classes, size)
        self.texture_head = TextureHead(backbone.texture_width, classes)
        features = self.head.in_features + backbone.texture_width
        self.familiarity = Familiarity(classes, features, features // FEATURES_PER_DISCOUNTED)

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


def build(
    classes: int, size: int, pretrained: bool, minimal: bool, texture: bool, depth: int, width: int
) -> LinearClassifier:
    return (TextureClassifier if texture else LinearClassifier)(
        LeafNet(pretrained, minimal, depth, width), classes, size
    )
