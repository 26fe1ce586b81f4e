"""Making the probabilities safe on their own, for the apps that never read the familiarity."""

import numpy as np
import torch
from torch import Tensor, nn

LEAST_SCALE = 0.01
"""Above 0, so that the classes keep their order."""
LEAST_SPAN = 0.1
"""As a share of the distance, 1 - familiarity. A steeper slope would magnify int8's rounding of it."""


class Flattening(nn.Module):
    """A temperature that rises as familiarity falls. Until it is fitted, it changes nothing."""

    slope: Tensor
    offset: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("slope", torch.zeros(1))
        self.register_buffer("offset", torch.ones(1))

    def fit(self, flat_at: float, whole_at: float) -> None:
        """The logits shrink linearly between these two familiarities. If they are close, it starts higher."""
        span = max(whole_at - flat_at, LEAST_SPAN * (1 - flat_at), 1e-6)
        self.slope.fill_(1 / span)
        self.offset.fill_(-flat_at / span)

    def forward(self, logits: Tensor, familiarity: Tensor) -> Tensor:
        return logits * (familiarity * self.slope + self.offset).clamp(LEAST_SCALE, 1)

    def undo(self, probabilities: np.ndarray, familiarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A classifier's outputs as they would be without flattening."""
        scales = self(torch.ones(1), torch.tensor(familiarity))
        return (torch.tensor(probabilities).log() / scales).softmax(1).numpy(), familiarity
