"""Counts and examples for messages."""

from collections.abc import Sequence


def counted(count: int, noun: str = "photo") -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def some(items: Sequence[object], most: int = 3) -> str:
    """The first few items, and how many more there are."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest
