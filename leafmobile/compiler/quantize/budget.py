"""How much float fallback may cost, in a module that the command line can import without PyTorch."""

from leafmobile.util.errors import InputError

DEFAULT_FLOAT_BUDGET = 0.2
FLOAT_BUDGET_HELP = "The share of instructions and bytes that int8 may add by keeping layers in float."


def require_float_budget(share: float) -> None:
    if not share >= 0:
        raise InputError(f"--float-budget is a share from 0 up, such as {DEFAULT_FLOAT_BUDGET}.")
