"""The fastest device at hand, and the precision that it is fast in."""

import ctypes
import platform
from dataclasses import dataclass

import torch

from leafmobile.util import distributed


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    def autocast(self) -> torch.autocast:
        mixed = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if mixed else None, enabled=mixed)

    def loss_scaler(self) -> torch.amp.GradScaler:
        """Keeps fp16 gradients from underflowing; the other precisions need none."""
        return torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16)

    def __str__(self) -> str:
        return f"{self.device.type} in {str(self.dtype).removeprefix('torch.')}"


def reuse_freed_memory() -> None:
    """glibc gives each large tensor back to the kernel, and a step then spends a fifth on page faults."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 * 2**20)  # the most that it allows
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)


def best_hardware() -> Hardware:
    if torch.cuda.is_available():
        native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware(torch.device("cuda"), torch.bfloat16 if native_bf16 else torch.float16)
    if torch.backends.mps.is_available() and distributed.world_size() == 1:  # MPS has no collectives
        return Hardware(torch.device("mps"), torch.float16)
    # Without these instructions bf16 is emulated, and slower than float32.
    native_bf16 = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return Hardware(torch.device("cpu"), torch.bfloat16 if native_bf16 else torch.float32)
