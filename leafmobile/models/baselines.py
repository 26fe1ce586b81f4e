"""The networks that the papers compare theirs with, by short names."""

from functools import partial
from typing import Any

from leafmobile.artifacts.settings import Recipe
from leafmobile.models.architecture import Architecture
from leafmobile.models.shufflenetv2 import ShuffleNetV2
from leafmobile.models.timm_backbone import timm_backbone


def _timm(name: str, **recipe: Any) -> Architecture:
    return Architecture(partial(timm_backbone, name), recipe=Recipe(**recipe))


BASELINES = {
    "densenet121": _timm("densenet121.ra_in1k"),
    "efficientnet-b0": _timm("efficientnet_b0.ra_in1k"),
    "efficientnet-b3": _timm("efficientnet_b3.ra2_in1k"),
    "ghostnet": _timm("ghostnet_100.in1k"),
    "mobilenetv2": _timm("mobilenetv2_100.ra_in1k"),
    "mobilenetv3-large": _timm("mobilenetv3_large_100.ra_in1k"),
    "mobilenetv3-small": _timm("mobilenetv3_small_100.lamb_in1k"),
    # At a size that is no multiple of 64 it resamples its last map, which cannot be exported.
    "mobilevit": _timm("mobilevit_s.cvnets_in1k", size=256),
    "repvgg": _timm("repvgg_a0.rvgg_in1k"),
    "resnet18": _timm("resnet18.a1_in1k"),
    "shufflenetv2": Architecture(ShuffleNetV2),
    "xception": _timm("legacy_xception.tf_in1k"),
}
