"""Core ML: an ML Program. Core ML itself is only on macOS; elsewhere we evaluate the program."""

import json
import platform
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil.frontend.milproto.load import load as load_program
from PIL import Image

from leafmobile.artifacts.card import Card, Precision
from leafmobile.compiler.backends.coreml.evaluator import Evaluator
from leafmobile.compiler.backends.coreml.lowering import CLASS_SCORES, lower
from leafmobile.compiler.backends.target import DESCRIPTIONS, Runner
from leafmobile.compiler.ir.graph import BOXES, DETECTOR_OUTPUTS, INPUT, Graph

ON_MACOS = platform.system() == "Darwin"
RUNTIME = (
    f"Core ML on macOS {platform.mac_ver()[0]}"
    if ON_MACOS
    else f"leafmobile's evaluator of the saved program, not Core ML itself (coremltools {ct.__version__})"
)

# Read directly: coremltools 9.0 rewrites the manifest of every package that it opens.
CONTENTS = Path("Data", "com.apple.CoreML")


def write(graph: Graph, card: Card, precision: Precision, path: Path) -> None:
    # Int8 activations came with iOS 17, and ML Programs with iOS 15.
    oldest_system = ct.target.iOS17 if precision == "int8" else ct.target.iOS15
    classifier = ct.ClassifierConfig(card.labels, predicted_probabilities_output=CLASS_SCORES)
    model = ct.convert(
        lower(graph, precision, oldest_system),
        inputs=[
            ct.ImageType(INPUT, graph.shape(INPUT), color_layout=ct.colorlayout.RGB),
            *(ct.TensorType(name, shape) for name, shape in graph.float_inputs.items()),
        ],
        # A detector's diagnosis is finished in host code.
        classifier_config=None if graph.boxes else classifier,
        minimum_deployment_target=oldest_system,
        # The program has its types already. The default passes would recast it and move its grids.
        compute_precision=ct.precision.FLOAT32,
        pass_pipeline=ct.PassPipeline.EMPTY,
        skip_model_load=True,
    )
    _describe(model, graph, card)
    model.save(str(path.absolute()))
    # coremltools leaves the model and its weights readable by their owner alone.
    for part in path.rglob("*"):
        shutil.copymode(path if part.is_dir() else path / "Manifest.json", part)


def open_runner(path: Path, threads: int) -> Runner:
    """Core ML chooses its own threads and processors."""
    return _run_in_core_ml(path) if ON_MACOS else _run_in_evaluator(path)


def read_card(path: Path) -> str:
    return dict(_read_spec(path).description.metadata.userDefined)["card"]


def read_program(path: Path) -> ct.converters.mil.Program:
    spec = _read_spec(path)
    return load_program(spec, spec.specificationVersion, str(path / CONTENTS / "weights"))


def _read_spec(path: Path) -> ct.proto.Model_pb2.Model:
    json.loads((path / "Manifest.json").read_bytes())  # we need none of it, but Core ML does
    return ct.proto.Model_pb2.Model.FromString((path / CONTENTS / "model.mlmodel").read_bytes())


def _describe(model: ct.models.MLModel, graph: Graph, card: Card) -> None:
    model.short_description = f"Tells {len(card.labels)} kinds of leaf apart. Exported by leafmobile."
    model.input_description[INPUT] = "The whole photo, upright, stretched and never cropped (scaleFill)."
    model.output_description["probabilities"] = "One for each label, in the order of the labels."
    for name in graph.float_inputs:
        model.input_description[name] = DESCRIPTIONS[name]
    for name in graph.outputs[1:]:
        model.output_description[name] = DESCRIPTIONS[name]
    model.user_defined_metadata["card"] = card.to_json()
    model.user_defined_metadata["labels"] = json.dumps(card.labels, ensure_ascii=False)


def _run_in_core_ml(path: Path) -> Runner:
    model = ct.models.MLModel(str(path))
    return _in_order(model.predict, lambda pixels: Image.fromarray(pixels[0]))


def _run_in_evaluator(path: Path) -> Runner:
    evaluator = Evaluator(read_program(path).functions["main"])
    # Core ML hands an image to the program with the channels first.
    return _in_order(evaluator.run, lambda pixels: pixels.transpose(0, 3, 1, 2))


def _in_order(
    predict: Callable[[dict[str, Any]], dict[str, Any]], as_image: Callable[[Any], object]
) -> Runner:
    """Core ML's inputs and outputs have names alone, and a classifier adds two outputs of its own."""

    def run(pixels: np.ndarray, *boxes: np.ndarray) -> tuple[np.ndarray, ...]:
        outputs = predict(dict(zip([INPUT, BOXES], [as_image(pixels), *boxes], strict=False)))
        return tuple(outputs[name] for name in DETECTOR_OUTPUTS if name in outputs)

    return run
