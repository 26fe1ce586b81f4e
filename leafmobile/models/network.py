"""What the network of every task provides."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from leafmobile.compiler.frontend.trace import trace
from leafmobile.compiler.ir.execute import to_batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.signature import Preprocessing, Signature
from leafmobile.models.familiarity import Familiarity


class Network(nn.Module, ABC):
    """Its `forward` is the whole of an exported file: it normalises the photo, and gives every output."""

    familiarity: Familiarity

    def __init__(self, preprocessing: Preprocessing) -> None:
        super().__init__()
        self.preprocessing = preprocessing

    @property
    @abstractmethod
    def signature(self) -> Signature: ...

    @property
    @abstractmethod
    def keep_float(self) -> list[str]:
        """The layers that cost little, and whose rounding would move every answer."""

    @abstractmethod
    def activations(self, images: Tensor) -> Any:
        """What a loss reads. It has at least an `embedding` and `logits`."""

    @property
    def device(self) -> torch.device:
        return next(self.buffers()).device

    def trace(self) -> Graph:
        return trace(self, self.signature, self.keep_float)

    @torch.no_grad()
    def run(self, *inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        """With the inputs and outputs that its exported file has."""
        outputs = self.eval()(*to_batch(self.signature, inputs, self.device))
        return tuple(output.numpy(force=True) for output in outputs)
