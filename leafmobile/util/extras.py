"""The optional libraries. pyproject.toml alone says which they are, and for which systems they are made."""

from functools import cache
from importlib.metadata import requires

from packaging.requirements import Requirement


@cache
def requirements_of(extra: str) -> list[str]:
    """What an extra installs on this system: nothing, where its libraries are not made for it."""
    return [
        f"{each.name}{each.specifier}"
        for each in map(Requirement, requires("leafmobile") or [])
        if each.marker and each.marker.evaluate({"extra": extra})
    ]


def how_to_install(extra: str) -> str:
    """By the libraries' own names, which holds whether leafmobile came from a wheel, git or a folder."""
    quoted = " ".join(f'"{requirement}"' for requirement in requirements_of(extra))
    return f"In leafmobile's Python environment, run: pip install {quoted}"
