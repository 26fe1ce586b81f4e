"""The network of a run folder."""

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.models import build_network
from leafmobile.models.classifier import Classifier
from leafmobile.models.imported import ImportedClassifier
from leafmobile.models.network import Network
from leafmobile.models.weights import load_weights
from leafmobile.util.errors import InputError


def load_network(run: RunFolder) -> Network:
    card = run.card()
    if card.imported:
        return ImportedClassifier.load(run.weights_file, card).eval()
    network = build_network(card.architecture, card.classes, card.preprocessing.height, options=card.options)
    return load_weights(network, run.weights_file).eval()


def load_classifier(run: RunFolder) -> Classifier:
    if not isinstance(network := load_network(run), Classifier):
        raise InputError(f"{run.path} is a detector, and this takes a classifier. Choose another run.")
    return network
