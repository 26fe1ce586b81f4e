"""What an int8 graph pays for the layers that fell back to float."""

from dataclasses import dataclass, replace
from typing import Self

from leafmobile.compiler.cost import instructions
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.passes.rescale import is_inserted_mul
from leafmobile.compiler.quantize.placement import mark_int8


@dataclass(frozen=True)
class FloatCost:
    """Estimated instructions of a .tflite on a Cortex-A55."""

    instructions: int
    without_fallback: int
    in_fp32: int

    @classmethod
    def of(cls, graph: Graph) -> Self:
        plain = replace(graph.copy(), allows_half=False)
        for node in [node for node in plain.nodes if is_inserted_mul(node)]:
            plain.bypass(node)
        mark_int8(plain)
        return cls(*(round(instructions(each)) for each in (graph, plain, plain.in_float())))

    def __str__(self) -> str:
        return (
            f"about {self.instructions / 1e6:.1f}M instructions on a Cortex-A55, where plain int8 takes "
            f"{self.without_fallback / 1e6:.1f}M and fp32 {self.in_fp32 / 1e6:.1f}M"
        )
