"""From a PyTorch network to a float graph that is checked to compute the same."""

import operator
from typing import Any, Protocol

import torch
from torch import Tensor, fx
from torch.utils._pytree import tree_leaves

from leafmobile.compiler.frontend.builder import Builder
from leafmobile.compiler.frontend.lowering import RULES, Padded, UnsupportedError
from leafmobile.compiler.ir.execute import logits
from leafmobile.compiler.ir.graph import INPUT, Graph
from leafmobile.compiler.passes.simplify import simplify
from leafmobile.util.errors import InputError, first_line

_READS_PADDED = {"conv2d", "max_pool2d", "avg_pool2d"}


class UnexportableError(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"This architecture cannot be exported: {cause}. Choose another --arch.")


class Network(Protocol):
    """A `torch.nn.Module` whose `forward` keeps the contract of a classifier, or of a detector."""

    size: int

    def eval(self) -> Any: ...


class _Variable(str):
    """A graph tensor's name, told apart from an operation's text arguments."""


def trace(model: Network, boxes: int = 0) -> Graph:
    """A detector's graph is for a fixed number of `boxes`."""
    random = torch.Generator().manual_seed(0)
    batch: tuple[Tensor, ...] = (255 * torch.rand(2, 3, model.size, model.size, generator=random),)
    if boxes:
        batch += (torch.rand(2, boxes, 2, 2, generator=random).sort(2).values.flatten(2),)
    with torch.no_grad():
        graph = _lower_model(model.eval(), Builder(model.size, boxes), tuple(part[:1] for part in batch))
        simplify(graph)
        traced = logits(graph, batch)[0]
        expected = model.eval().activations(*batch).logits
    if (traced - expected).abs().max() > 1e-3 * expected.abs().max():
        raise UnexportableError("its traced graph gives other answers than the model")
    return graph


def _lower_model(model: torch.nn.Module, builder: Builder, inputs: tuple[Tensor, ...]) -> Graph:
    graph = builder.graph
    try:
        program = torch.export.export(model, inputs)
        tracer = _Tracer(program.module(check_guards=False), builder)
        outputs = tracer.run(*map(_Variable, [INPUT, *graph.float_inputs]))
    except UnexportableError:
        raise
    except Exception as error:  # from torch.export, or from a rule that met arguments it was not written for
        raise UnexportableError(
            f"tracing stopped at {builder.layer or 'the start'} ({first_line(error)})"
        ) from error
    names = dict(zip(outputs, graph.outputs, strict=True))
    for node in graph.nodes:
        node.name = names.get(node.name, node.name)
        node.inputs = [names.get(tensor, tensor) for tensor in node.inputs]
    return graph


class _Tracer(fx.Interpreter):
    """Computes whatever depends on weights alone, and lowers the rest into the builder."""

    def __init__(self, module: fx.GraphModule, builder: Builder) -> None:
        super().__init__(module)
        self.builder = builder
        self.extra_traceback = False

    def run_node(self, node: fx.Node) -> Any:
        operands = tree_leaves(self.fetch_args_kwargs_from_env(node))
        depends_on_photo = any(isinstance(operand, _Variable | Padded) for operand in operands)
        if node.op != "call_function" or node.target is operator.getitem or not depends_on_photo:
            return super().run_node(node)
        if not node.users and "assert" in node.name:
            return None
        modules = [path for path, _ in node.meta["nn_module_stack"].values()]
        self.builder.layer = modules[-1] or "classifier"
        # In place or not, an operation means the same here.
        name = node.target.__name__.partition(".")[0].rstrip("_")  # type: ignore[union-attr]
        try:
            if name not in RULES or (Padded in map(type, operands) and name not in _READS_PADDED):
                raise UnsupportedError
            return fx.node.map_aggregate(self._lower(name, node), _mark_variable)
        except UnsupportedError:
            raise UnexportableError(
                f"layer {self.builder.layer} uses {name} in a form that leafmobile cannot convert"
            ) from None

    def _lower(self, name: str, node: fx.Node) -> Any:
        named = node.normalized_arguments(self.module, normalize_to_only_use_kwargs=True)
        if named is None:
            raise UnsupportedError
        result = node.meta["val"]
        shape = [tuple(part.shape) for part in result] if isinstance(result, list) else tuple(result.shape)
        return RULES[name](self.builder, shape, **fx.map_arg(dict(named.kwargs), self.env.__getitem__))


def _mark_variable(result: Any) -> Any:
    return _Variable(result) if isinstance(result, str) else result
