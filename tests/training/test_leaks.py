import shutil

import pytest

import leafmobile
from harness.leaves import TINY_TRAINING, write_class_folders
from leafmobile.artifacts.run_folder import BUNDLED, RunFolder
from leafmobile.data.photos import open_photo
from tests.training.runs import BRIEF


def link_to(run):
    link = run.path.parent / "link.safetensors"
    link.symlink_to(run.weights_file)
    return link


def checkpoint_of(run):
    run.unfinished.path.mkdir()
    run.data_file.rename(run.unfinished.data_file)
    return run.weights_file.rename(run.unfinished.checkpoint_file)


WAYS = {
    "its weights": lambda run: run.weights_file,
    "a copy beside them": lambda run: shutil.copy(run.weights_file, run.path / "best.safetensors"),
    "a link": link_to,
    "its checkpoint": checkpoint_of,
}


@pytest.mark.parametrize("file_of", WAYS.values(), ids=WAYS)
def test_a_runs_file_is_checked_as_its_folder_is(run_copy, leaf_data, tmp_path, file_of):
    options = TINY_TRAINING | {"init": file_of(run_copy)}
    shutil.copytree(leaf_data / "train", tmp_path / "swapped" / "val")
    shutil.copytree(leaf_data / "val", tmp_path / "swapped" / "train")

    with pytest.raises(leafmobile.InputError, match="photos that this run holds out"):
        leafmobile.train(tmp_path / "swapped", out=tmp_path / "new", **options)


def test_other_weights_that_lie_in_a_run_are_not_taken_for_its_own(run_copy):
    stranger = shutil.copy(RunFolder(BUNDLED).weights_file, run_copy.path / "downloaded.safetensors")

    assert RunFolder.behind(stranger) is None


@pytest.mark.parametrize("role", ["teacher", "init"])
def test_eval_leaves_out_what_an_earlier_run_learnt_two_runs_on(trained_run, leaf_data, tmp_path, role):
    run = trained_run
    for number, option in enumerate([role, "init"], start=1):
        farm = write_class_folders(tmp_path / f"farm-{number}", 8, first_seed=5000 * number)
        run = leafmobile.train(farm, out=tmp_path / f"run-{number}", **BRIEF | {option: run.path})
    scored = write_class_folders(tmp_path / "scored", 2, first_seed=20_000)
    same, copied = sorted((leaf_data / "train" / "rust").iterdir())[:2]
    shutil.copy(same, scored / "rust" / "same.png")
    open_photo(copied).resize((80, 80)).save(scored / "rust" / "copied.jpg", quality=95)

    assert leafmobile.evaluate(scored, run.path).count == 6
    assert str(leaf_data) not in run.data_file.read_text()


@pytest.mark.parametrize("lacks_record", ["teacher", "student"])
def test_without_a_record_eval_stops_at_a_photo_that_the_teacher_learnt(
    run_copy, leaf_data, tmp_path, capfd, lacks_record
):
    if lacks_record == "teacher":
        run_copy.data_file.unlink()
    farm = write_class_folders(tmp_path / "farm", 8, first_seed=5000)
    student = leafmobile.train(farm, out=tmp_path / "student", teacher=run_copy.path, **BRIEF)
    if lacks_record == "student":
        student.checksums_file.unlink()
        student.data_file.unlink()

    with pytest.raises(leafmobile.InputError, match="its teacher or first weights"):
        leafmobile.evaluate(shutil.copytree(leaf_data / "train", tmp_path / "seen"), student.path)
    capfd.readouterr()
    assert leafmobile.evaluate(leaf_data, student.path).count == 18
    assert "No data.json lists all the photos" in capfd.readouterr().err
