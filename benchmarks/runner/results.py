"""A result's file: the figures, beside the machine, the libraries and the code that gave them."""

import json
import os
import platform
import tomllib
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchmarks.runner import ROOT
from benchmarks.runner.benchmark import Figures
from benchmarks.runner.sources import checkout
from leafmobile.util.files import write_file

RESULTS = ROOT / "benchmarks" / "results"
PROVENANCE = ("commit", "dirty", "machine", "versions", "fingerprint")
_CHANGES_NAMED = 6


def code_of(name: str) -> str:
    return f"benchmarks.{name}.measure"


def provenance(name: str) -> Figures:
    sources = checkout()
    fingerprint = sources.fingerprint(code_of(name))
    release = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    return {
        "commit": sources.git("rev-parse", "HEAD"),
        # Only its own files count, or one benchmark's result would make the next one's tree dirty.
        "dirty": bool(sources.git("status", "--porcelain", "--", *fingerprint)),
        "machine": _machine(),
        "versions": {"leafmobile": release, **sources.libraries(code_of(name))},
        "fingerprint": fingerprint,
    }


def write(name: str, figures: Figures, provenance: Figures) -> Path:
    if taken := figures.keys() & PROVENANCE:
        raise ValueError(f"A case cannot be called {taken.pop()}.")
    result = provenance | figures
    result["fingerprint"] = result.pop("fingerprint")  # it is long, so it comes last
    write_file(path := RESULTS / f"{name}.json", json.dumps(result, indent=2) + "\n")
    return path


def read(name: str) -> Figures | None:
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_bytes()) if path.exists() else None


def figures_of(result: Figures) -> Figures:
    return {key: value for key, value in result.items() if key not in PROVENANCE}


def why_stale(name: str) -> str | None:
    if not (result := read(name)):
        return "has no result"
    then, now = result["fingerprint"], checkout().fingerprint(code_of(name))
    changes = sorted(file for file in then | now if then.get(file) != now.get(file))
    if len(changes) > _CHANGES_NAMED:
        changes = sorted({"/".join(file.split("/")[:2]) for file in changes})
    for library, measured in result["versions"].items():
        # A release alone changes no figure, and a library that is not installed here cannot be compared.
        if library != "leafmobile" and (installed := _installed(library)) not in (None, measured):
            changes.append(f"{library} {measured} to {installed}")
    return f"changed since commit {result['commit'][:7]}: {', '.join(changes)}" if changes else None


def _installed(library: str) -> str | None:
    try:
        return version(library)
    except PackageNotFoundError:
        return None


def _machine() -> Figures:
    import torch

    cpu = torch.cpu.get_capabilities()
    return {
        "cpu": cpu["cpu_name"],
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "int8_dot_product": any(cpu.get(flag) for flag in ("avx512_vnni", "avx_vnni", "dot")),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
    }
