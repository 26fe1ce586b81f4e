"""LeafNet: the most that fits 6.6M instructions of a Cortex-A55, in operations that int8 takes whole."""

from torch import Tensor, nn

from leafmobile.models.architecture import Architecture
from leafmobile.models.timm_backbone import timm_backbone
from leafmobile.settings import Recipe


class LeafNet(nn.Module):
    """MobileNetV3-Small's minimal form (Howard et al. 2019): 3 x 3 kernels and ReLU, with no attention."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.trunk = timm_backbone("tf_mobilenetv3_small_minimal_100.in1k", pretrained)
        self.pretrained_cfg = self.trunk.pretrained_cfg
        # ImageNet's 1,024-wide layer is more than half of the weights, and leaves do without it.
        self.trunk.conv_head = nn.Identity()

    def forward_features(self, images: Tensor) -> Tensor:
        # Unpadded, so that the pixels' mean folds into the bias and the phone is spared a pass over them.
        x = nn.functional.conv2d(images, self.trunk.conv_stem.weight, stride=2)  # 16 x 79 x 79 at 160 px
        return self.trunk.blocks(self.trunk.bn1(x))  # 576 x 5 x 5

    def forward_head(self, features: Tensor) -> Tensor:
        return features.mean((2, 3))


LEAFNET = Architecture(
    LeafNet, recipe=Recipe(size=160, learning_rate=2e-3, head_pace=2, augmentation="field")
)
