"""The detectors' networks, which score boxes. `leafmobile.tasks.detection` has the code around them."""

from pydantic import Field

from leafmobile.artifacts.settings import Recipe
from leafmobile.models.architecture import Architecture, Options
from leafmobile.models.regions.network import STRIDES
from leafmobile.models.regions.rcnn import RCNN
from leafmobile.models.regions.rfcn import RFCN


class RegionOptions(Options):
    backbone: str = Field(default="tf_mobilenetv3_small_minimal_100.in1k", description="A name in timm.")
    boxes: int = Field(default=128, ge=2, le=512, description="Proposals for each photo.")


class RCNNOptions(RegionOptions):
    boxes: int = Field(default=32, ge=2, le=512, description="Each costs a pass of the backbone.")


_RECIPE = Recipe(size=256, batch_size=16, learning_rate=1.5e-3, head_pace=3, first_size=0.5)

DETECTORS = {
    "rcnn-rfcn": Architecture(RFCN, RegionOptions, _RECIPE, size_multiple=STRIDES[-1], task="detection"),
    "rcnn": Architecture(RCNN, RCNNOptions, _RECIPE, size_multiple=STRIDES[-1], task="detection"),
}
