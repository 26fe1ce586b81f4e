"""A .mlpackage. Core ML itself is only on macOS; elsewhere we evaluate the saved program."""

import json
import platform
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil.frontend.milproto.load import load as load_program
from PIL import Image

from leafmobile.compiler.runtimes.coreml.evaluator import Evaluator
from leafmobile.compiler.runtimes.runtime import ImageSize, Session
from leafmobile.compiler.signature import Signature, TensorSpec

ON_MACOS = platform.system() == "Darwin"
NAME = (
    f"Core ML on macOS {platform.mac_ver()[0]}"
    if ON_MACOS
    else f"leafmobile's evaluator of the saved program, not Core ML itself (coremltools {ct.__version__})"
)

# Read directly: coremltools 9.0 rewrites the manifest of every package that it opens.
CONTENTS = Path("Data", "com.apple.CoreML")


def open_session(path: Path, threads: int, size: ImageSize | None = None) -> Session:
    """Core ML chooses its own threads and processors."""
    description = _read_spec(path).description
    # A classifier adds a label and a dictionary, which are no tensors.
    tensors = [each for each in description.output if each.type.HasField("multiArrayType")]
    signature = Signature(inputs=tuple(map(_spec, description.input)), outputs=tuple(map(_spec, tensors)))
    predict = (
        ct.models.MLModel(str(path)).predict
        if ON_MACOS
        else Evaluator(read_program(path).functions["main"]).run
    )

    def run(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        given = zip(signature.inputs, arrays, strict=True)
        outputs = predict(
            {spec.name: _as_image(each) if spec.dtype == "uint8" else each for spec, each in given}
        )
        return tuple(outputs[spec.name] for spec in signature.outputs)

    return Session(signature, run)


def read_text(path: Path, name: str) -> str:
    return dict(_read_spec(path).description.metadata.userDefined)[Path(name).stem]


def is_ours(path: Path, name: str) -> bool:
    """Others' packages are not read, since our evaluator knows only the operations that we write."""
    return True


def read_program(path: Path) -> ct.converters.mil.Program:
    spec = _read_spec(path)
    return load_program(spec, spec.specificationVersion, str(path / CONTENTS / "weights"))


def _read_spec(path: Path) -> ct.proto.Model_pb2.Model:
    json.loads((path / "Manifest.json").read_bytes())  # we need none of it, but Core ML does
    return ct.proto.Model_pb2.Model.FromString((path / CONTENTS / "model.mlmodel").read_bytes())


def _spec(feature: Any) -> TensorSpec:
    if feature.type.HasField("imageType"):
        image = feature.type.imageType
        return TensorSpec(name=feature.name, shape=(1, image.height, image.width, 3), dtype="uint8")
    return TensorSpec(name=feature.name, shape=tuple(feature.type.multiArrayType.shape))


def _as_image(pixels: np.ndarray) -> Any:
    """Core ML takes a picture, and hands it to the program with the channels first."""
    return Image.fromarray(pixels[0]) if ON_MACOS else pixels.transpose(0, 3, 1, 2)
