"""Drawing training photos so that every class counts alike."""

import math

import numpy as np
from numpy.typing import NDArray


def balanced_order(targets: NDArray[np.int64], count: int, random: np.random.Generator) -> NDArray[np.int64]:
    """`count` shuffled indices, shared equally by the classes. A class repeats none until it has used all."""
    classes = np.unique(targets)
    share = math.ceil(count / len(classes))
    draws = [np.resize(random.permutation(np.flatnonzero(targets == target)), share) for target in classes]
    return random.permutation(np.concatenate(draws))[:count]
