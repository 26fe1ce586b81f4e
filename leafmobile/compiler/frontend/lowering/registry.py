"""The table of rules."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from leafmobile.compiler.frontend.builder import Builder

Rule = Callable[..., Any]
"""Takes the builder, the shape of the result, and the operation's arguments by their ATen names.

It gives the result's name. For several results it gives a list, with None for one that it leaves out.
"""

RULES: dict[str, Rule] = {}

IN_TRAINING_MODE = "it is in training mode: call eval() on the model before exporting it"


class UnsupportedError(Exception):
    """An operation, or a form of one, that the graph cannot express."""


class Deferred(ABC):
    """A result that is not computed yet, because some operations that may read it do its work for free."""

    TAKEN_OVER_BY: ClassVar[set[str]]

    @abstractmethod
    def emit(self, b: Builder) -> str:
        """Compute it after all."""


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register
