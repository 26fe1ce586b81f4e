"""Any of timm's networks as a backbone, with the ImageNet weights that timm downloads."""

from typing import Any

import timm

from leafmobile.util.errors import InputError, did_you_mean, first_line


def timm_backbone(name: str, pretrained: bool) -> Any:
    if not timm.is_model(name):
        raise InputError(
            f"timm has no model '{name}'.{did_you_mean(name, timm.list_models())} "
            "Its names are at huggingface.co/timm."
        )
    try:
        return timm.create_model(name, pretrained=pretrained, num_classes=0)
    except Exception as error:  # the hub's client, its HTTP library and timm each raise their own kinds
        cause = first_line(error)
        if not pretrained:
            raise InputError(f"timm cannot build '{name}': {cause}") from error
        raise InputError(
            f"Cannot get the ImageNet weights of {name} ({cause}). Connect and retry, "
            "give --init a weights file, or train from scratch with --init none."
        ) from error
