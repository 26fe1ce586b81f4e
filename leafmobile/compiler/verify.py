"""Whether two forms of a network give the same outputs."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from leafmobile.compiler.signature import Signature
from leafmobile.util.errors import LeafmobileError

Runner = Callable[..., tuple[np.ndarray, ...]]
"""From a signature's inputs to its outputs, each as an array with the samples along its first axis."""


class MismatchError(LeafmobileError):
    """An output is too far from the reference's."""


class OutputError(NamedTuple):
    largest: float
    """The largest difference, as a share of the largest expected value, or of 1 if that is larger."""
    mean: float
    """Half the relative L1 distance. Of probabilities, that is the share that moved between classes."""

    @classmethod
    def between(cls, expected: np.ndarray, actual: np.ndarray) -> Self:
        differences, sizes = np.abs(actual - expected), np.abs(expected)
        return cls(
            float(differences.max() / max(sizes.max(), 1)),
            float(differences.sum() / max(2 * sizes.sum(), 1e-30)),
        )


LARGEST_PATTERN_ERROR = 0.2
"""Rounding stays well below this, and unrelated outputs well above."""


def pattern_error(expected: np.ndarray, actual: np.ndarray) -> float:
    """The largest difference once each row is stretched to reach from 0 to 1.

    On a made-up image probabilities are nearly uniform, so even wrong ones lie close to the right ones.
    """

    def stretched(values: np.ndarray) -> np.ndarray:
        # A spread as small as float32's rounding is no pattern.
        least_spread = 1e-4 * np.abs(values).max(-1, keepdims=True) + 1e-30
        spread = np.maximum(np.ptp(values, axis=-1, keepdims=True), least_spread)
        return (values - values.min(-1, keepdims=True)) / spread

    return float(np.abs(stretched(expected) - stretched(actual)).max())


def verify(
    signature: Signature,
    reference: Runner,
    candidate: Runner,
    samples: Iterable[Sequence[np.ndarray]],
    tolerance: float,
) -> dict[str, OutputError]:
    """Run both on each sample of inputs. No output's `largest` error may pass the tolerance."""
    pairs = [(reference(*inputs), candidate(*inputs)) for inputs in samples]
    errors = {}
    for index, spec in enumerate(signature.outputs):
        expected, actual = (np.concatenate([pair[side][index] for pair in pairs]) for side in (0, 1))
        if actual.shape != expected.shape:
            raise MismatchError(f"The output {spec.name} has the shape {actual.shape}, not {expected.shape}.")
        errors[spec.name] = error = OutputError.between(expected, actual)
        if not error.largest <= tolerance:  # a NaN fails too
            raise MismatchError(
                f"The output {spec.name} is off by {error.largest:.3g} (limit {tolerance:g})."
            )
    return errors
