"""A PyTorch program as a flat list of ATen operations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, fx, nn
from torch.export.graph_signature import InputKind

from leafmobile.util.errors import InputError, first_line

TOP_LEVEL = "forward"
"""The name of the layer for what the outermost module computes itself."""


class UnexportableError(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"This network cannot be exported: {cause}.")


@dataclass(frozen=True)
class Program:
    graph: fx.Graph
    """It is only ever interpreted: PyTorch would compile it by running Python source made from its names."""
    weights: dict[fx.Node, Tensor]
    """For each placeholder that is not an input."""

    @classmethod
    def export(cls, module: nn.Module, inputs: Sequence[Tensor]) -> Self:
        try:
            with torch.no_grad():
                exported = torch.export.export(module.eval(), tuple(inputs))
        except Exception as error:  # torch.export passes on whatever the module raises
            raise UnexportableError(f"torch.export stopped ({first_line(error)})") from error
        stored: dict[Any, Any] = exported.state_dict | exported.constants
        placeholders = zip(exported.graph.nodes, exported.graph_signature.input_specs, strict=False)
        weights = {
            node: stored[spec.target].detach()
            for node, spec in placeholders
            if spec.kind != InputKind.USER_INPUT
        }
        return cls(exported.graph, weights)

    @property
    def inputs(self) -> list[fx.Node]:
        return [node for node in self.graph.find_nodes(op="placeholder") if node not in self.weights]

    @property
    def outputs(self) -> list[Any]:
        return list(self.graph.output_node().args[0])  # type: ignore[arg-type]

    @torch.no_grad()
    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        interpreter = fx.Interpreter(nn.Module(), graph=self.graph)
        interpreter.extra_traceback = False
        return tuple(interpreter.run(*(each.clone() for each in inputs), initial_env={**self.weights}))


def operation_of(node: fx.Node) -> str:
    """Its ATen name, without the overload. In place or not, an operation has one name here."""
    return getattr(node.target, "__name__", "").partition(".")[0].removesuffix("_")


def layer_of(node: fx.Node) -> str:
    """The path of the innermost module that computes it."""
    return layer_in(node.meta.get("nn_module_stack", {}))


def layer_in(module_stack: Mapping[str, tuple[str, str]]) -> str:
    paths = [path for path, _kind in module_stack.values()]
    return (paths and paths[-1]) or TOP_LEVEL
