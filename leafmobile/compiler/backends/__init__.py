"""The file formats. A new one is a module here with the jobs of `target.Format`, and a line in `TARGETS`."""

from pathlib import Path

from leafmobile.compiler.backends.target import Target
from leafmobile.util.errors import InputError, did_you_mean

TARGETS = {
    target.name: target
    for target in [
        Target("tflite", ".tflite", ("int8", "fp16", "fp32")),
        Target("onnx", ".onnx", ("int8", "fp16", "fp32")),
        Target("executorch", ".pte", ("int8", "fp32")),
        Target("coreml", ".mlpackage", ("int8", "fp16", "fp32")),
    ]
}


def find_target(name: str) -> Target:
    if name not in TARGETS:
        raise InputError(
            f"Unknown target '{name}'.{did_you_mean(name, TARGETS)} Choose from {', '.join(TARGETS)}."
        )
    return TARGETS[name]


def target_of(path: Path) -> Target | None:
    """The format that a path's suffix stands for."""
    return next((target for target in TARGETS.values() if target.suffix == path.suffix.lower()), None)
