"""Parameters and MACs, counted as papers count them: on the float network, up to its class layer."""

from dataclasses import dataclass

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from leafmobile.models import EVERY_ARCHITECTURE, build_network, find_architecture
from leafmobile.models.network import Network
from leafmobile.util.errors import InputError

DEFAULT_CLASSES = 38  # PlantVillage's, on which the papers report


@dataclass(frozen=True)
class Cost:
    parameters: int
    macs: int
    """Multiply-accumulates of the convolutions and matrix products, for one photo."""

    @property
    def flops(self) -> int:
        return 2 * self.macs


@torch.no_grad()
def count_cost(model: Network) -> Cost:
    # The counter has no formula for the CPU's fused attention, and would pass over it in silence.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model.eval().activations(torch.zeros(model.signature.inputs[0].graph_shape))
    return Cost(sum(weights.numel() for weights in model.parameters()), counter.get_total_flops() // 2)


def architecture_costs(classes: int = DEFAULT_CLASSES, size: int | None = None) -> dict[str, Cost]:
    """What each of leafmobile's own architectures costs with this many classes, at `size` or its own."""
    check_shape(classes, size)
    sizes = {name: size or find_architecture(name).recipe.size for name in EVERY_ARCHITECTURE}
    return {name: count_cost(build_network(name, classes, side)) for name, side in sizes.items()}


def check_shape(classes: int, size: int | None) -> None:
    if not 2 <= classes <= 100_000:
        raise InputError(f"Give --classes a number from 2 to 100000, not {classes}.")
    if size is not None and not 32 <= size <= 2048:
        raise InputError(f"Give --size a number from 32 to 2048, not {size}.")
