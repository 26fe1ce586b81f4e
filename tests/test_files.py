import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from leafmobile.util.files import staged, write_file
from leafmobile.util.scratch import Scratch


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


def test_a_writer_that_has_finished_never_puts_the_earlier_folder_back(tmp_path):
    package = tmp_path / "model.mlpackage"
    write_file(package / "weights", "earlier")

    with Scratch.beside(package) as scratch:
        scratch.draft.mkdir()
        package.rename(scratch.replaced)
        scratch.draft.replace(package)
        package.rename(tmp_path / "moved aside by the next writer")

    assert not package.exists()


def die_while_writing(destination, when):
    program = f"""
import os, pathlib, sys
from leafmobile.util.files import staged
with staged(pathlib.Path(sys.argv[1])) as draft:
    draft.mkdir()
    {when}
"""
    assert subprocess.run([sys.executable, "-c", program, destination]).returncode == 9


@pytest.mark.parametrize("when", ["os._exit(9)", "pathlib.Path.replace = lambda *_: os._exit(9)"])
def test_any_write_in_the_folder_clears_up_after_a_kill(tmp_path, when):
    package = tmp_path / "model[1].mlpackage"
    write_file(package / "weights", "earlier")
    die_while_writing(package, when)
    assert list(tmp_path.glob(".unfinished-*"))

    write_file(tmp_path / "other", "whole")

    assert set(tmp_path.iterdir()) == {package, tmp_path / "other"}
    assert (package / "weights").read_text() == "earlier"


def test_a_scratch_folder_without_a_lock_goes_only_when_it_is_old(tmp_path):
    old, new = tmp_path / ".unfinished-a.onnx-0123abcd", tmp_path / ".unfinished-b.onnx-0123abcd"
    old.mkdir()
    new.mkdir()
    os.utime(old, (0, 0))
    write_file(tmp_path / "other", "whole")

    assert set(tmp_path.iterdir()) == {new, tmp_path / "other"}


def test_a_write_leaves_another_writers_draft_alone(tmp_path):
    destination = tmp_path / "model.tflite"
    with staged(destination) as draft:
        draft.write_text("slow")
        write_file(destination, "quick")
        assert destination.read_text() == "quick"

    assert destination.read_text() == "slow"
    assert list(tmp_path.iterdir()) == [destination]


def test_writers_of_one_folder_take_turns(tmp_path):
    package = tmp_path / "model.mlpackage"
    write_file(package / "count", "0")

    def add_one(_):
        def count():
            (draft / "count").write_text(str(int((package / "count").read_text()) + 1))

        with staged(package, check=count) as draft:
            draft.mkdir()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add_one, range(60)))

    assert (package / "count").read_text() == "60"
    assert list(tmp_path.iterdir()) == [package]
