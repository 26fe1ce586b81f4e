"""Figures as the manual's tables write them."""

from collections.abc import Iterable
from typing import Any


def percent(share: float) -> str:
    return f"{share:.1%}"


def millions(count: float) -> str:
    return f"{count / 1e6:.1f}M"


def megabytes(count: float) -> str:
    return f"{count / 1e6:.2f} MB"


def signed(points: float) -> str:
    return f"{points:+.1f}".replace("-", "\N{MINUS SIGN}") if round(points, 1) else "0.0"


def with_interval(share: float, interval: Iterable[float]) -> str:
    low, high = interval
    return f"{share:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def paired_change(change: dict[str, Any]) -> str:
    low, high = change["interval"]
    return f"{signed(change['points'])} ({signed(low)} to {signed(high)})"
