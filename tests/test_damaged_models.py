"""A model's file that is cut off, is garbage or is a pickle gets one line, and nothing in it is run."""

import pickle
import random
import shutil
from pathlib import Path

import pytest
import timm
import torch

import leafmobile
from leafmobile.artifacts.exported_file import write_exported
from leafmobile.compiler.targets import TARGETS
from leafmobile.models import build_network
from leafmobile.models.shufflenetv2 import WEIGHTS
from leafmobile.util.errors import InputError
from tests import networks
from tests.leaves import TINY_TRAINING

STORED = Path(__file__).parent / "stored" / "version-1"
PHOTO = STORED / "rust.png"
DAMAGES = {
    "empty": lambda content: b"",
    "half": lambda content: content[: len(content) // 2],
    "nearly whole": lambda content: content[:-100],
    "garbage": lambda content: random.Random(0).randbytes(len(content)),
}


def refused(result, name):
    lines = result.stderr.splitlines()
    return (result.returncode, result.stdout, len(lines)) == (2, "", 1) and name in lines[0]


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(STORED / "run", tmp_path / "run", ignore=shutil.ignore_patterns("data.json"))


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["weights.safetensors", "int8.safetensors"])
def test_a_damaged_run_exports_nothing(command, run, name, damage):
    (run / name).write_bytes(DAMAGES[damage]((run / name).read_bytes()))

    assert refused(command("export", "--model", run, "--target", "onnx", "--out", run), name)
    assert not list(run.glob("*.onnx"))


@pytest.mark.parametrize("target", TARGETS)
def test_a_damaged_exported_file_gives_no_answer(command, tmp_path, target):
    path = tmp_path / f"model{TARGETS[target].suffix}"
    write_exported(TARGETS[target], networks.graph("mobile", "int8"), networks.card("mobile"), "int8", path)

    for part in [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]:
        content = part.read_bytes()
        for name, damage in DAMAGES.items():
            part.write_bytes(damage(content))
            result = command("predict", "--model", path, PHOTO)
            assert refused(result, path.name), (part.name, name, result.stdout, result.stderr)
        part.write_bytes(content)
    assert command("predict", "--model", path, PHOTO).returncode == 0


class Tripwire:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def checkpoint(tmp_path):
    path, sign = tmp_path / "model.pth", tmp_path / "unpickled"
    torch.save({"weights": Tripwire(sign)}, path)
    torch.load(path, weights_only=False)
    sign.unlink()  # fails unless the tripwire works
    yield path
    assert not sign.exists()


def test_a_pickle_is_no_model_under_any_name(command, checkpoint, run, tmp_path):
    plain = pickle.dumps(Tripwire(tmp_path / "unpickled"))
    for content in (plain, checkpoint.read_bytes()):
        for suffix in (".pt", ".safetensors", *(target.suffix for target in TARGETS.values())):
            (tmp_path / f"other{suffix}").write_bytes(content)
            assert refused(command("predict", "--model", f"other{suffix}", PHOTO), f"other{suffix}")
        (run / "weights.safetensors").write_bytes(content)
        assert refused(command("predict", "--model", run, PHOTO), "weights.safetensors")


def test_a_pickle_gives_no_first_weights(checkpoint, leaf_data, tmp_path):
    with pytest.raises(InputError, match="not a safetensors file"):
        leafmobile.train(leaf_data, out=tmp_path / "new", **TINY_TRAINING | {"init": checkpoint})


@pytest.mark.parametrize(
    ("architecture", "address"),
    [("shufflenetv2", WEIGHTS.url), ("xception", timm.get_pretrained_cfg("legacy_xception").url)],
    ids=["torchvision", "timm"],
)
def test_downloaded_weights_may_hold_tensors_only(checkpoint, monkeypatch, tmp_path, architecture, address):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    downloads = tmp_path / "hub" / "checkpoints"
    downloads.mkdir(parents=True)
    shutil.copy(checkpoint, downloads / address.rpartition("/")[2])

    with pytest.raises(InputError, match=r"(?i)^Cannot get.*weights.only"):
        build_network(architecture, 3, 96, pretrained=True)
