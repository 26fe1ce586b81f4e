"""The failures that users are meant to see: one line, with the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class LeafmobileError(Exception):
    """A job that could not be done, though its input was sound."""

    exit_code = 1


class InputError(LeafmobileError):
    """Something the user gave is missing, damaged or contradictory."""

    exit_code = 2


def first_line(error: Exception) -> str:
    """A library's message, cut to fit into ours."""
    return str(error).strip().partition("\n")[0]


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing where no name is close."""
    matches = get_close_matches(typed, list(known), n=1)
    return f" Did you mean '{matches[0]}'?" if matches else ""
