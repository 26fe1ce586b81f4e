"""Untrained stand-ins, to measure an architecture by its name."""

from pathlib import Path

import torch

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.detector_record import DetectorRecord
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.artifacts.settings import OptionValues, Settings
from leafmobile.compiler.backends.target import blank_inputs
from leafmobile.compiler.frontend.trace import trace
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.calibrate import calibrate
from leafmobile.compiler.signature import Preprocessing
from leafmobile.imaging.pixels import probe_images
from leafmobile.models import DETECTORS, Network, build_network, complete_options
from leafmobile.models.classifier import to_images
from leafmobile.models.weights import save_weights
from leafmobile.scoring.answers import Thresholds
from leafmobile.util.files import write_file

_IMAGE_COUNT = 4


@torch.no_grad()
def untrained_network(
    architecture: str, classes: int, size: int, options: OptionValues | None = None
) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model = build_network(architecture, classes, size, options=options)
        # Some layers are zero until they are fitted, which would flatter the compressed size.
        for weights in model.parameters():
            if weights.ndim > 1 and not weights.requires_grad:
                weights.normal_(std=0.01)
        images = _images(size)
        # Without real batch-norm statistics the activations fade to denormal numbers, which are slow.
        torch.optim.swa_utils.update_bn([images], model)
    model.familiarity.fit(model.eval().activations(images).embedding, torch.arange(len(images)) % classes)
    return model


def write_untrained_run(architecture: str, classes: int, size: int, folder: Path) -> RunFolder:
    """A run folder but for its int8 graph, which is slow to make and needed on phones alone."""
    run = RunFolder(folder)
    save_weights(untrained_network(architecture, classes, size), run.weights_file)
    detector = None
    if architecture in DETECTORS:
        boxes = int(complete_options(architecture, {})["boxes"])
        detector = DetectorRecord(boxes=boxes, boxes_from="lesion step", needs_leaf=False, least_score=0.5)
    card = Card(
        task="detection" if detector else "classification",
        detector=detector,
        architecture=architecture,
        labels=[str(label) for label in range(classes)],
        preprocessing=Preprocessing.stretch(size),
        thresholds=Thresholds(familiarity=0, confidence=0),
        training=Settings(epochs=1, batch_size=2, learning_rate=1, seed=0, bias_loss=False, init="none"),
    )
    write_file(run.card_file, card.to_json())
    return run


def untrained_int8_graph(model: Network, boxes: int = 0) -> Graph:
    images = _images(model.size)
    others = [torch.tensor(each).expand(len(images), -1, -1) for each in blank_inputs(model.size, boxes)[1:]]
    return calibrate(trace(model, boxes), [(images, *others)])


def _images(size: int) -> torch.Tensor:
    return to_images(probe_images(Preprocessing.stretch(size))[:_IMAGE_COUNT])
