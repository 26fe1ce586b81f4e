"""Twenty families of image networks through `import`'s tracing, and out to every format in fp32 and int8.

    python -m benchmarks.families [FAMILY ...]

Int8 is calibrated and not tuned, so its figures are not those of a whole `import`.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import timm
import torch
import torchvision
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import nn

from benchmarks.common import DATA, save_results
from leafmobile.compiler.backends.backend import Metadata, Precision
from leafmobile.compiler.ir.execute import run_as_file, to_images
from leafmobile.compiler.quantize.pipeline import quantize
from leafmobile.compiler.targets import TARGETS
from leafmobile.compiler.verify import OutputError
from leafmobile.data.photos import read_pixels
from leafmobile.imaging.preprocessing import STRETCH, PartialPreprocessing
from leafmobile.importing.graph import classifier_graph
from leafmobile.importing.sources import open_source
from leafmobile.models.imported import ImportedClassifier
from leafmobile.models.timm_backbone import size_option
from leafmobile.util.errors import LeafmobileError

SIZE, CLASSES, PHOTOS = 128, 10, 8
PREPROCESSING = PartialPreprocessing((SIZE, SIZE), IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, STRETCH)
RESULTS = Path(__file__).parent / "results" / "families.json"

# A name with a dot is one of timm's with its ImageNet weights.
FAMILIES = {
    "MobileNetV2": "mobilenetv2_100.ra_in1k",
    "MobileNetV3": "mobilenetv3_small_100.lamb_in1k",
    "MobileNetV4": "mobilenetv4_conv_small.e2400_r224_in1k",
    "EfficientNet": "efficientnet_b0.ra_in1k",
    "EfficientNetV2": "tf_efficientnetv2_b0",
    "ResNet": "resnet18.a1_in1k",
    "RegNet": "regnety_002",
    "DenseNet": "densenet121",
    "ShuffleNetV2": "torchvision:shufflenet_v2_x0_5",
    "SqueezeNet": "torchvision:squeezenet1_1",
    "MNASNet": "mnasnet_050",
    "GhostNet": "ghostnet_050",
    "MobileOne": "mobileone_s1",
    "RepViT": "repvit_m0_9",
    "FastViT": "fastvit_t8",
    "EfficientViT": "efficientvit_b0",
    "EdgeNeXt": "edgenext_xx_small",
    "ConvNeXt": "convnextv2_atto",
    "ViT": "vit_tiny_patch16_224",
    "MobileViT": "mobilevit_xxs",
}


def build(name: str, images: torch.Tensor) -> nn.Module:
    torch.manual_seed(0)
    if "." in name:
        return timm.create_model(name, pretrained=True).eval()
    if name.startswith("torchvision:"):
        module = torchvision.models.get_model(name.partition(":")[2], num_classes=CLASSES)
    else:
        module = timm.create_model(name, num_classes=CLASSES, **size_option(name, SIZE))
    # Many blocks start with a gain of zero, which would hide a fault in them.
    for parameter in module.parameters():
        if parameter.abs().max() < 1e-4:
            parameter.uniform_(0.1, 0.3)
    torch.optim.swa_utils.update_bn([images], module)
    return module.eval()


@torch.no_grad()
def measure(name: str, pixels: np.ndarray, folder: Path) -> dict[str, Any]:
    mean, std = (
        255 * torch.tensor(each).view(3, 1, 1) for each in (IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)
    )
    images = ((to_images(pixels) - mean) / std).contiguous()
    module = build(name, images)
    source = open_source(module, None, PREPROCESSING)
    network = ImportedClassifier(
        classifier_graph(source.program, source.preprocessing), source.preprocessing, False
    )
    in_pytorch, fp32 = module(images[:PHOTOS]).softmax(1).numpy(), network.trace()
    int8 = quantize(fp32, [to_images(pixels[PHOTOS:])])
    in_graph, _ = run_as_file(int8, pixels[:PHOTOS])

    def probabilities(target: str, precision: Precision) -> np.ndarray:
        path = folder / f"{precision}{TARGETS[target].suffix}"
        TARGETS[target].write(int8 if precision == "int8" else fp32, Metadata(), precision, path)
        return TARGETS[target].open(path)(pixels[:PHOTOS])[0]

    row: dict[str, Any] = {"model": name, "trained": "." in name}
    row["int8_graph_moved"] = OutputError.between(in_pytorch, in_graph).mean
    for target in TARGETS:
        try:
            row[target] = {
                "fp32_largest": OutputError.between(in_pytorch, probabilities(target, "fp32")).largest,
                "int8_moved": OutputError.between(in_pytorch, probabilities(target, "int8")).mean,
            }
        except LeafmobileError as error:
            row[target] = {"error": str(error).replace(f"{folder}/", "")}
    return row


def main(families: list[str]) -> None:
    pixels = np.stack([read_pixels(path, SIZE) for path in sorted((DATA / "everyday").glob("*.jpg"))[::20]])
    rows = json.loads(RESULTS.read_bytes())["families"] if families and RESULTS.exists() else {}
    for family in families or FAMILIES:
        with TemporaryDirectory() as folder:
            try:
                rows[family] = measure(FAMILIES[family], pixels, Path(folder))
            except LeafmobileError as error:
                rows[family] = {"model": FAMILIES[family], "error": str(error)}
        print(family, rows[family], file=sys.stderr)
        save_results("families", {"families": rows}, "timm", "torchvision")


if __name__ == "__main__":
    main(sys.argv[1:])
