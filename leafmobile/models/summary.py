"""All that is known of some photos once their feature maps are pooled."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import torch
from torch import Tensor


class Summary(NamedTuple):
    embedding: Tensor
    extra: Tensor
    """Whatever else a classifier's logits are computed from. For most, it has no columns."""

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(torch.cat, zip(*parts, strict=True)))
