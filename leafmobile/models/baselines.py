"""The networks that the papers compare theirs with, by short names."""

from functools import partial
from typing import Any

from leafmobile.artifacts.settings import Recipe
from leafmobile.models.architecture import Architecture, with_linear_head
from leafmobile.models.shufflenetv2 import ShuffleNetV2
from leafmobile.models.timm_backbone import timm_classifier


def _timm(name: str, **recipe: Any) -> Architecture:
    return Architecture(partial(timm_classifier, name), recipe=Recipe(**recipe))


BASELINES = {
    "densenet121": _timm("densenet121.ra_in1k"),
    "efficientnet-b0": _timm("efficientnet_b0.ra_in1k"),
    "efficientnet-b3": _timm("efficientnet_b3.ra2_in1k"),
    "ghostnet": _timm("ghostnet_100.in1k"),
    "mobilenetv2": _timm("mobilenetv2_100.ra_in1k"),
    "mobilenetv3-large": _timm("mobilenetv3_large_100.ra_in1k"),
    "mobilenetv3-small": _timm("mobilenetv3_small_100.lamb_in1k"),
    "mobilevit": _timm("mobilevit_s.cvnets_in1k", size=256),
    "repvgg": _timm("repvgg_a0.rvgg_in1k"),
    "resnet18": _timm("resnet18.a1_in1k"),
    "shufflenetv2": Architecture(with_linear_head(ShuffleNetV2)),
    "xception": _timm("legacy_xception.tf_in1k"),
}
