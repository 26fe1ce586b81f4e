import pytest

import leafmobile
from tests.importing.modules import LABELS, PREPROCESSING, trained_in_pytorch


@pytest.fixture(scope="package")
def theirs(leaf_data):
    return trained_in_pytorch(leaf_data)


@pytest.fixture(scope="package")
def imported(theirs, leaf_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "theirs"
    return leafmobile.import_model(theirs, data=leaf_data, out=out, labels=LABELS, **PREPROCESSING)


@pytest.fixture
def import_briefly(leaf_data, tmp_path):
    def run(source, **options):
        usual = {"data": leaf_data, "out": tmp_path / "run", "labels": LABELS, "int8": False, **PREPROCESSING}
        return leafmobile.import_model(source, **usual | options)

    return run
