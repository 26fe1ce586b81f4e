import pytest

import leafmobile
from tests.detection.spotted import TINY_DETECTOR, write_yolo


@pytest.fixture(scope="session")
def boxed_data(tmp_path_factory):
    return write_yolo(tmp_path_factory.mktemp("boxed"), {"train": 48, "val": 16, "test": 8})


@pytest.fixture(scope="session")
def detector_run(boxed_data, tmp_path_factory):
    """A tiny detector, trained and quantised for real. Copy it before changing it."""
    out = tmp_path_factory.mktemp("runs") / "spots"
    return leafmobile.train(boxed_data, out=out, **TINY_DETECTOR | {"int8": True}, risk=0.3)
