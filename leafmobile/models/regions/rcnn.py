"""The paper's R-CNN baseline (Girshick et al. 2014): the backbone runs on each region, warped to one size."""

from torch import Tensor, nn
from torchvision.ops import roi_align

from leafmobile.compiler.frontend.program import UnexportableError
from leafmobile.compiler.ir.graph import Graph
from leafmobile.models.regions.network import RegionActivations, RegionNetwork

WARP_SHARE = 3 / 8
"""A warped region's side, as a share of the photo's: 96 px of 256."""


class RCNN(RegionNetwork):
    POSITIVE_OVERLAP = 0.3
    TRAINING_REGIONS = 5

    def __init__(self, classes: int, size: int, pretrained: bool, backbone: str, boxes: int) -> None:
        super().__init__(classes, size, pretrained, backbone, boxes)
        self.head = nn.Linear(self.widths[-1], classes)
        # Fine-tuned under a softmax. After the last epoch, a linear SVM for each class takes its place.
        self.region_head = nn.Linear(self.widths[-1], 1 + classes)
        self.regression = nn.Linear(self.widths[-1], 4)

    def trace(self) -> Graph:
        raise UnexportableError("R-CNN warps each region, and the graph has no such operation")

    def region_features(self, images: Tensor, boxes: Tensor) -> Tensor:
        """`[N, R, D]`"""
        side = images.shape[2]
        warped = roi_align(images, list(boxes), round(WARP_SHARE * side), side, aligned=True)
        return self.feature_maps(warped)[-1].mean((2, 3)).unflatten(0, boxes.shape[:2])

    def score(self, images: Tensor, boxes: Tensor) -> RegionActivations:
        features = self.region_features(images, boxes)
        leaf = features[:, 0]
        return RegionActivations(leaf, self.head(leaf), self.region_head(features), self.regression(features))
