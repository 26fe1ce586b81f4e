"""PyTorch's operations in terms of the graph's few. Importing a module here registers its rules."""

from leafmobile.compiler.frontend.lowering import (
    activations,
    arithmetic,
    layers,
    movement,
    normalization,
    padding,
    reductions,
    resampling,
)
from leafmobile.compiler.frontend.lowering.registry import RULES, Deferred, UnsupportedError

__all__ = [
    "RULES",
    "Deferred",
    "UnsupportedError",
    "activations",
    "arithmetic",
    "layers",
    "movement",
    "normalization",
    "padding",
    "reductions",
    "resampling",
]
