"""The number types of a graph."""

from typing import Literal, NamedTuple

import numpy as np


class DType(NamedTuple):
    kind: Literal["float", "int", "uint"]
    bits: int

    @property
    def is_integer(self) -> bool:
        return self.kind != "float"

    @property
    def min(self) -> int:
        """Of an integer type, as is `max`."""
        return -(2 ** (self.bits - 1)) if self.kind == "int" else 0

    @property
    def max(self) -> int:
        return self.min + 2**self.bits - 1

    @property
    def numpy(self) -> np.dtype:
        """NumPy has no type narrower than a byte."""
        return np.dtype(f"{self.kind}{max(self.bits, 8)}")


FLOAT32 = DType("float", 32)
FLOAT16 = DType("float", 16)
INT8 = DType("int", 8)
UINT8 = DType("uint", 8)
INT32 = DType("int", 32)
