"""Converting a program's operations one by one, each checked against what PyTorch computed for it."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, fx, nn

from leafmobile.compiler.frontend.builder import Builder
from leafmobile.compiler.frontend.lowering import RULES, Deferred, UnsupportedError
from leafmobile.compiler.frontend.program import Program, UnexportableError, layer_of, operation_of
from leafmobile.util.errors import first_line

TOLERANCE = 1e-3
"""As a share of a tensor's largest value."""

SHAPE_READERS = {
    *("new_empty", "new_full", "new_ones", "new_zeros", "empty_like", "full_like", "ones_like", "zeros_like"),
    *("sym_numel", "sym_size", "_assert_tensor_metadata"),
}
"""These read a tensor's shape and type alone, so their results are constants."""
_SHAPED_BY_SECOND = {"expand_as", "type_as", "view_as", "reshape_as"}


def convert(program: Program, builder: Builder, inputs: Sequence[str]) -> list[str]:
    """Append the program to the builder, reading the tensors named `inputs`, and name its outputs."""
    converter = _Converter(program, builder, inputs)
    converter.run(*map(builder.value, inputs), initial_env={**program.weights})
    if not all(isinstance(output, fx.Node) and output in converter.converted for output in program.outputs):
        raise UnexportableError("one of its outputs does not depend on its inputs")
    return [converter.operand(output, "output") for output in program.outputs]


class _Converter(fx.Interpreter):
    """Runs the program. What depends on its inputs is also converted, and all else becomes a constant."""

    def __init__(self, program: Program, builder: Builder, inputs: Sequence[str]) -> None:
        super().__init__(nn.Module(), graph=program.graph)
        self.extra_traceback = False
        self.builder = builder
        self.converted: dict[fx.Node, Any] = dict(zip(program.inputs, inputs, strict=True))

    def run_node(self, node: fx.Node) -> Any:
        name = operation_of(node)
        read = node.all_input_nodes[:1] if name in _SHAPED_BY_SECOND else node.all_input_nodes
        if node.op != "call_function" or name in SHAPE_READERS or not self.converted.keys() & read:
            return super().run_node(node)
        if node.target is operator.getitem:
            parts, index = node.args
            self.converted[node] = self.converted[parts][index]  # type: ignore[index]
            return super().run_node(node)
        self.builder.layer = layer_of(node)
        try:
            result = self._run_on_copy(node)
            self.converted[node] = self._convert(name, node, result)
        except Exception as error:  # a rule may also meet arguments that it was not written for
            detail = f" ({first_line(error)})" if str(error) else ""
            form = " in a form that" if name in RULES else ", which"
            raise UnexportableError(
                f"layer {self.builder.layer} uses {name}{form} leafmobile cannot convert{detail}"
            ) from error
        return result

    def operand(self, node: fx.Node, reader: str) -> Any:
        """A graph tensor's name, a constant, or work that the operation `reader` can take over."""
        if node not in self.converted:
            return self.env[node]
        if (operand := self.converted[node]) is None:
            raise UnsupportedError(f"it reads {node.name}, which the graph does not compute")
        if isinstance(operand, Deferred) and reader not in operand.TAKEN_OVER_BY:
            self.converted[node] = operand = operand.emit(self.builder)
        return operand

    def _run_on_copy(self, node: fx.Node) -> Any:
        """An in-place operation must leave the values that the builder holds as they are."""
        (first, *rest), keywords = self.fetch_args_kwargs_from_env(node)
        return node.target(first.clone() if isinstance(first, Tensor) else first, *rest, **keywords)  # type: ignore[operator]

    def _convert(self, name: str, node: fx.Node, result: Any) -> Any:
        if name not in RULES:
            raise UnsupportedError
        named = node.normalized_arguments(self.module, normalize_to_only_use_kwargs=True)
        if named is None:
            raise UnsupportedError
        arguments = fx.map_arg(dict(named.kwargs), lambda each: self.operand(each, name))
        if isinstance(result, Tensor):
            return self._checked(RULES[name](self.builder, tuple(result.shape), **arguments), result)
        parts = RULES[name](self.builder, [tuple(part.shape) for part in result], **arguments)
        return list(map(self._checked, parts, result))

    def _checked(self, converted: Any, expected: Tensor) -> Any:
        if converted is not None and expected.dtype not in (torch.float32, torch.float64):
            raise UnsupportedError(f"it gives {expected.dtype}, and the graph holds only float32")
        if isinstance(converted, str):
            actual, limit = self.builder.value(converted), TOLERANCE * expected.abs().max() + 1e-6
            if actual.shape != expected.shape or (actual - expected).abs().max() > limit:
                raise UnsupportedError("its converted form gives other values")
            # Going on from PyTorch's values keeps rounding from adding up over the layers.
            self.builder.values[converted] = expected.float()
        return converted
