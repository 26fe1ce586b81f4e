"""The hybrid's network: the backbone runs once, and boxes vote on position-sensitive score maps.

R-FCN votes at stride 16, where most lesions are less than a pixel. Here each stride has its own maps, and
their votes add up (ours). The fine ones say only whether a box fits and how to move it, so that their cost
does not grow with the classes.
"""

import torch
from torch import Tensor, nn

from leafmobile.models.regions.network import STRIDES, RegionActivations, RegionNetwork
from leafmobile.models.regions.voting import CELLS, Voting

LOCATION_VOTES = 5
"""Four offsets, then the background's logit."""
FINEST_CLASS_STRIDE = 16
HIDDEN_WIDTHS = (32, 48, 96, 128)


class ScoreMaps(nn.Sequential):
    def __init__(self, channels: int, hidden: int, votes: int) -> None:
        super().__init__(
            nn.Conv2d(channels, hidden, 1, bias=False),
            nn.BatchNorm2d(hidden),
            nn.ReLU(inplace=True),
            nn.Conv2d(hidden, hidden, 3, padding=1, groups=hidden, bias=False),
            nn.BatchNorm2d(hidden),
            nn.ReLU(inplace=True),
            nn.Conv2d(hidden, votes * CELLS**2, 1),
        )


class RFCN(RegionNetwork):
    POSITIVE_OVERLAP = 0.5
    TRAINING_REGIONS = 64

    def __init__(self, classes: int, size: int, pretrained: bool, backbone: str, boxes: int) -> None:
        super().__init__(classes, size, pretrained, backbone, boxes)
        self.score_maps = nn.ModuleList(
            ScoreMaps(channels, hidden, LOCATION_VOTES + (classes if stride >= FINEST_CLASS_STRIDE else 0))
            for channels, hidden, stride in zip(self.widths, HIDDEN_WIDTHS, STRIDES, strict=True)
        )
        self.leaf_maps = nn.Conv2d(self.widths[-1], classes * CELLS**2, 1)
        self.voting = Voting()

    def score(self, images: Tensor, boxes: Tensor) -> RegionActivations:
        features = self.feature_maps(images)
        votes = [self.voting(maps(each), boxes) for maps, each in zip(self.score_maps, features, strict=True)]
        location = _total([vote[..., :LOCATION_VOTES] for vote in votes])
        kind = _total([vote[..., LOCATION_VOTES:] for vote in votes if vote.shape[2] > LOCATION_VOTES])
        return RegionActivations(
            embedding=features[-1].mean((2, 3)),
            logits=self.voting(self.leaf_maps(features[-1]), boxes[:, :1]).flatten(1),
            region_logits=torch.cat([location[..., 4:], kind], 2),
            offsets=location[..., :4],
        )


def _total(votes: list[Tensor]) -> Tensor:
    return sum(votes[1:], votes[0])
