"""The fastest device at hand, and the precision to train in."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import torch

from leafmobile.util import distributed
from leafmobile.util.convolution import SafeConvolutions


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    @contextmanager
    def forward_pass(self) -> Iterator[None]:
        """The context for a forward pass that a backward pass will follow."""
        mixed = self.dtype != torch.float32
        with (
            torch.autocast(self.device.type, self.dtype if mixed else None, enabled=mixed),
            SafeConvolutions() if self.device.type == "cpu" else nullcontext(),
        ):
            yield

    def loss_scaler(self) -> torch.amp.GradScaler:
        """Keeps fp16 gradients from underflowing; the other precisions need none."""
        return torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16)

    def __str__(self) -> str:
        return f"{self.device.type} in {str(self.dtype).removeprefix('torch.')}"


def best_hardware() -> Hardware:
    if torch.cuda.is_available():
        native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware(torch.device("cuda"), torch.bfloat16 if native_bf16 else torch.float16)
    # Half precision has not been measured on these two, in accuracy or in speed, so they use float32.
    if torch.backends.mps.is_available() and distributed.world_size() == 1:  # MPS has no collectives
        return Hardware(torch.device("mps"), torch.float32)
    return Hardware(torch.device("cpu"), torch.float32)
