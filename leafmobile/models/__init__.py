"""The architectures. A new one is a file here and a line in `ARCHITECTURES`."""

from collections import ChainMap
from functools import partial

from pydantic import ValidationError

from leafmobile.artifacts.settings import OptionValues
from leafmobile.models.architecture import Architecture
from leafmobile.models.baselines import BASELINES
from leafmobile.models.leafnet import LEAFNET
from leafmobile.models.msnet import MSNET
from leafmobile.models.network import Network
from leafmobile.models.plain_cnn import PLAIN_CNN
from leafmobile.models.regions import DETECTORS
from leafmobile.models.rem_shufflenet import REM_SHUFFLENET
from leafmobile.models.timm_backbone import timm_classifier
from leafmobile.util.errors import InputError, did_you_mean

DEFAULT_ARCHITECTURE = "leafnet"

ARCHITECTURES = {
    "leafnet": LEAFNET,
    "msnet": MSNET,
    "rem-shufflenet": REM_SHUFFLENET,
    "plain-cnn": PLAIN_CNN,
    **BASELINES,
}
EVERY_ARCHITECTURE = ChainMap(DETECTORS, ARCHITECTURES)


def find_architecture(name: str) -> Architecture:
    if name.startswith("timm:"):
        return Architecture(partial(timm_classifier, name.removeprefix("timm:")))
    if name not in EVERY_ARCHITECTURE:
        raise InputError(
            f"Unknown architecture '{name}'.{did_you_mean(name, EVERY_ARCHITECTURE)} "
            f"Choose from {', '.join(EVERY_ARCHITECTURE)} or timm:NAME."
        )
    return EVERY_ARCHITECTURE[name]


def complete_options(architecture: str, given: OptionValues) -> OptionValues:
    """Every option of an architecture, checked, with its default where none is given."""
    known = find_architecture(architecture).options
    if unknown := [name for name in given if name not in known.model_fields]:
        offer = f"Its options are {', '.join(known.model_fields)}." if known.model_fields else "It has none."
        hint = did_you_mean(unknown[0], known.model_fields)
        raise InputError(f"{architecture} has no option '{unknown[0]}'.{hint} {offer}")
    try:
        return known(**given).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"The option {first['loc'][0]} cannot be {first['input']}. {first['msg']}."
        ) from error


def build_network(
    architecture: str, classes: int, size: int, pretrained: bool = False, options: OptionValues | None = None
) -> Network:
    """With a fresh head, on ImageNet weights if `pretrained`."""
    found = find_architecture(architecture)
    if size % found.size_multiple:
        raise InputError(
            f"{architecture} needs a --size that is a multiple of {found.size_multiple}, not {size}."
        )
    return found.build(classes, size, pretrained=pretrained, **complete_options(architecture, options or {}))
