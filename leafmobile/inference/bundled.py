"""The bundled model as a phone runs it, which also answers sooner than PyTorch can start."""

from pathlib import Path
from tempfile import TemporaryDirectory

from leafmobile.artifacts.exported_file import write_exported
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import BUNDLED, RunFolder
from leafmobile.compiler.targets import TARGETS
from leafmobile.inference.model import Model, load
from leafmobile.tasks import TASKS


def load_bundled_int8(with_network: bool = False, verbose: bool = False) -> Model:
    """Answers come from its int8 .tflite, or from the float network where LiteRT is not installed.

    Writing that file takes a tenth of a second, so none is stored. `with_network` is for Grad-CAM.
    """
    tflite = TARGETS["tflite"]
    if not tflite.is_installed:
        return load()
    run = RunFolder.open(BUNDLED)
    card = run.card()
    with TemporaryDirectory(prefix="leafmobile-") as scratch:
        path = Path(scratch, f"bundled{tflite.suffix}")
        write_exported(tflite, load_graph(run.verified(run.int8_file)), card, "int8", path, verbose)
        session = tflite.open(path, verbose=verbose)
    network = load().network if with_network else None
    return Model(BUNDLED, card, TASKS[card.task].decoder(card, session), network)
