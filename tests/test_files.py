from pathlib import Path

import pytest

from leafmobile.util.files import staged, write_file


def test_a_folder_survives_an_interruption_of_its_replacement(tmp_path, monkeypatch):
    package = tmp_path / "model.mlpackage"
    write_file(package / "weights", "earlier")

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), staged(package) as draft:
        draft.mkdir()
        monkeypatch.setattr(Path, "replace", interrupt)

    assert (package / "weights").read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [package]


def test_what_a_kill_left_goes_with_the_next_write(tmp_path):
    destination = tmp_path / "model[1].tflite"
    killed = staged(destination)
    killed.__enter__().write_text("half")
    write_file(destination, "whole")

    assert list(tmp_path.iterdir()) == [destination]
