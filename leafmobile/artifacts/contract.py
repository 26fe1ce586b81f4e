"""The names and meanings of an exported file's inputs and outputs."""

from collections.abc import Sequence

from leafmobile.compiler.signature import Preprocessing, Signature, TensorSpec

IMAGE, BOXES = "image", "boxes"
CLASSIFIER_OUTPUTS = ("probabilities", "familiarity")
DETECTOR_OUTPUTS = (*CLASSIFIER_OUTPUTS, "embedding", "scores", "offsets")

DESCRIPTIONS = {
    "boxes": "Proposals, the whole leaf first: left, top, right and bottom, as shares of the photo.",
    "probabilities": "One for each label, in the order of the labels.",
    "familiarity": "Higher is more like the training photos.",
    "embedding": "The pooled features that the card's SVMs read.",
    "scores": "For each box, the background's probability and then each class's.",
    "offsets": "For each box, how to move and resize it.",
}

_PROBABILITIES = ("probabilities", "scores")


def signature_of(
    preprocessing: Preprocessing, outputs: Sequence[str], others: Sequence[TensorSpec] = ()
) -> Signature:
    """For a network that takes a photo from 0 to 255, which it normalises itself, and then the `others`."""
    image = TensorSpec.image(IMAGE, preprocessing.model_copy(update={"mean": None, "std": None}))
    specs = (TensorSpec(name=name, auxiliary=name not in _PROBABILITIES) for name in outputs)
    return Signature(inputs=(image, *others), outputs=tuple(specs))


def describe_image(preprocessing: Preprocessing) -> str:
    if not preprocessing.resize_to:
        return "The whole photo, upright, stretched and never cropped. RGB from 0 to 255."
    height, width = preprocessing.resize_to
    return f"The centre of the upright photo, scaled to cover {width} x {height}. RGB from 0 to 255."
