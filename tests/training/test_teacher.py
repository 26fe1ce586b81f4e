import json
import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import onnx
import pytest
import torch

import leafmobile
from harness.leaves import write_class_folders
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.dataset import Photo
from leafmobile.data.photos import open_photo, read_pixels
from leafmobile.tasks.classification import teacher
from leafmobile.tasks.classification.distillation import Distillation, Taught, divergences
from leafmobile.tasks.classification.student import compared
from leafmobile.tasks.classification.teacher import Lessons
from leafmobile.tasks.learner import Teaching
from leafmobile.training import teaching
from tests import foreign_files
from tests.training.runs import BRIEF, contents, interrupt

FOREIGN = {"labels": foreign_files.LABELS, **foreign_files.PREPROCESSING}


def listed(folder, split="train"):
    return [Photo(path, "", split) for path in sorted(folder.iterdir())]


def stripped(run, folder):
    """Its ONNX file, as if another tool had made it."""
    [file] = leafmobile.export(run.path, target="onnx", precision="fp32", out=folder)
    model = onnx.load(file.path)
    for name in ("metadata_props", "producer_name", "doc_string"):
        model.ClearField(name)
    onnx.save(model, file.path)
    return file.path


def test_the_divergence_agrees_with_one_worked_out_by_hand():
    # At temperature 2 that is (3/4, 1/4), which diverges from (1/2, 1/2) by 0.130812.
    assert divergences(torch.zeros(1, 2), torch.tensor([[0.9, 0.1]])) == pytest.approx(4 * 0.130812, rel=1e-5)


@pytest.mark.parametrize(("truth", "strata"), [([-1, -1, -1], 1), ([0, -1, -1], 2)])
def test_a_teachers_stray_guess_is_drawn_no_more_often_than_another_photo_where_none_has_a_label(
    truth, strata
):
    taught = Taught(SimpleNamespace(targets=np.array([0, 0, 1])), np.array(truth), None)

    objective = Distillation(None, taught, taught, SimpleNamespace(augmentation="basic"))

    assert len(set(objective.strata)) == strata


def test_labels_count_where_there_are_any_and_the_teachers_probabilities_elsewhere():
    probabilities = np.array([[0.9, 0.1], [0.9, 0.1], [0.9, 0.1], [0.7, 0.3], [0.2, 0.8], [0.4, 0.6]])
    judged, teachers = (
        Taught(None, np.array([0, 0, 1, -1, -1, -1]), probabilities),
        np.array([0, 0, 0, 0, 1, 0]),
    )

    record = compared(np.ones(6, int), teachers, judged, fair=np.arange(6) > 0, unlabelled=0)

    assert record.count == 5 and record.agreement == 1 / 5 and record.teacher_accuracy == 2 / 3
    assert record.shortfall == pytest.approx((1 - 1 + 0.4 + 0 - 0.2) / 5)


def test_another_tools_file_sees_each_view_at_its_own_size_and_answers_by_name(unlabelled_data, tmp_path):
    file = foreign_files.write_onnx(tmp_path / "theirs.onnx")
    lesson = Teaching(lambda: teaching.open_teacher(file, FOREIGN), "key", False, lambda _: None)
    photos = listed(unlabelled_data)

    lessons = Lessons.of(lesson, photos, ["mildew", "Scab"], tmp_path)

    pixels = np.stack([read_pixels(each.path, 64) for each in photos])
    views = [np.rot90(each, turns, (1, 2)).copy() for each in (pixels, pixels[:, ::-1]) for turns in range(4)]
    answers = np.stack(list(map(foreign_files.probabilities, views)))
    assert list(lessons.usable) == list(answers[0].argmax(1) != 1) and 0 < lessons.usable.mean() < 1
    own = answers[:, lessons.usable][..., [2, 0]]
    assert list(lessons.classes) == list(own[0].argmax(1))
    np.testing.assert_allclose(lessons.probabilities, (own / own.sum(2, keepdims=True)).mean(0), atol=1e-4)


def test_a_teacher_need_not_take_square_photos(unlabelled_data, tmp_path):
    file = foreign_files.write_onnx(tmp_path / "theirs.onnx", shape=(1, 3, 48, 64))
    lesson = Teaching(lambda: teaching.open_teacher(file, FOREIGN), "key", False, lambda _: None)

    lessons = Lessons.of(lesson, listed(unlabelled_data)[:4], foreign_files.LABELS, tmp_path)

    np.testing.assert_allclose(lessons.probabilities.sum(1), np.ones(4), atol=1e-5)


@pytest.mark.parametrize(("part", "labelled"), [("train", 0), ("", 36)])
def test_another_tools_file_is_not_judged_on_photos_that_it_has_likely_learnt(
    trained_run, leaf_data, unlabelled_data, tmp_path, part, labelled
):
    file = stripped(trained_run, tmp_path)
    options = {"labels": trained_run.card().labels, "unlabelled": unlabelled_data, "hold_out": True}

    run = leafmobile.train(leaf_data / part, out=tmp_path / "run", teacher=file, **options, **BRIEF)

    student = run.card().student
    assert student.count == labelled + len(list(unlabelled_data.iterdir())) - student.unlabelled > labelled


def test_with_no_labels_a_student_learns_from_a_file_and_claims_no_accuracy(
    trained_run, unlabelled_data, leaf_data, command, tmp_path
):
    [file] = leafmobile.export(trained_run.path, target="tflite", out=tmp_path / "shipped")
    photos = shutil.copytree(unlabelled_data, tmp_path / "photos")
    for index in range(3):
        noise = np.random.default_rng(index).integers(256, size=(4, 4, 3), dtype=np.uint8)
        cv2.imwrite(photos / f"stray-{index}.png", noise)
    flags = [f"--{name.replace('_', '-')}={BRIEF[name]}" for name in BRIEF.keys() - {"int8"}]

    done = command("train", "--unlabelled", photos, "--teacher", file.path, *flags, "--epochs=12", "--json")

    printed, student = json.loads(done.stdout), RunFolder(tmp_path / "runs" / "photos")
    assert printed["accuracy"] is None and printed["coverage"] is None and not student.card().scores
    assert printed["student"]["agreement"] > 0.8 and "and accuracy" not in done.stderr
    assert student.card().labels == trained_run.card().labels
    assert leafmobile.evaluate(leaf_data, student.path).accuracy > 0.8
    strange = {
        each.file for each in leafmobile.load(file.path).predict(photos) if each.reason == "unfamiliar"
    }
    assert {photo.path for photo, _ in student.provenance().photos} == set(photos.iterdir()) - strange
    assert any("stray" in each.name for each in strange)
    assert not leafmobile.export(student.path, target="tflite")[0].parity.labelled


def test_without_a_teacher_a_larger_one_is_trained_once_through_kills(
    leaf_data, unlabelled_data, tmp_path, monkeypatch, capsys
):
    larger = {"arch": "timm:test_efficientnet_ln", "size": 56, "init": "none", "batch_size": 16}
    monkeypatch.setattr(teaching, "FIRST_TEACHER", larger)
    options = BRIEF | {"arch": "timm:test_resnet", "size": 32, "unlabelled": unlabelled_data}
    monkeypatch.setattr(teaching, "_parameters", lambda choices: choices["size"])
    unbroken = leafmobile.train(leaf_data, out=tmp_path / "unbroken", **options)
    assert "Training a teacher first: timm:test_efficientnet_ln at 56 px" in capsys.readouterr().err

    interrupt(leaf_data, tmp_path / "run", **options)
    interrupt(leaf_data, tmp_path / "run", 2, resume=True, **options)
    monkeypatch.delattr(teacher, "_Teacher")
    run = leafmobile.train(leaf_data, out=tmp_path / "run", resume=True)

    card = run.card()
    assert contents(run) == contents(unbroken) and not list(run.path.glob(".*"))
    assert len(run.provenance().hashes("train")) == 96 + card.student.unlabelled > 96
    assert card.scores["val"].count == card.student.count == 36
    assert str(unlabelled_data) not in run.card_file.read_text() + run.settings_file.read_text()
    leafmobile.train(leaf_data, out=run.path, resume=True, unlabelled=unlabelled_data)
    with pytest.raises(leafmobile.InputError, match="began with --unlabelled"):
        leafmobile.train(leaf_data, out=run.path, resume=True, unlabelled=leaf_data)
    with pytest.raises(leafmobile.InputError, match="know its --unlabelled by a hash"):
        leafmobile.train(leaf_data, out=tmp_path / "again", config=run.settings_file)


@pytest.mark.parametrize(("student", "first"), [("leafnet", "mobilenetv3-large"), ("resnet18", "resnet18")])
def test_the_first_teacher_is_never_smaller_than_its_student(student, first):
    assert teaching.first_teachers_plan(teaching.make_plan({"arch": student}), 500).arch == first


def test_a_teacher_that_does_not_suit_the_labels_is_refused(trained_run, leaf_data, tmp_path):
    file = foreign_files.write_onnx(tmp_path / "theirs.onnx")
    with pytest.raises(leafmobile.InputError, match="has no class blight, healthy"):
        leafmobile.train(leaf_data, out=tmp_path / "run", teacher=file, **FOREIGN)

    ours = stripped(trained_run, tmp_path)
    with pytest.raises(leafmobile.InputError, match="label order is likely wrong"):
        turned = ["rust", "blight", "healthy"]
        leafmobile.train(leaf_data, out=tmp_path / "run", teacher=ours, labels=turned, **BRIEF)
    assert not (tmp_path / "run").exists()


def test_unlabelled_photos_alone_need_a_teacher_and_must_be_enough(trained_run, unlabelled_data, tmp_path):
    with pytest.raises(leafmobile.InputError, match="Give labelled photos too, or a --teacher"):
        leafmobile.train(unlabelled=unlabelled_data, out=tmp_path / "run")
    few = write_class_folders(tmp_path / "few", 2)
    with pytest.raises(leafmobile.InputError, match="too few photos"):
        leafmobile.train(unlabelled=few, teacher=trained_run.path, out=tmp_path / "run", **BRIEF)


@pytest.mark.parametrize("case", ["same file", "re-encoded", "no record"])
@pytest.mark.parametrize("role", ["teacher", "init"])
def test_a_run_that_saw_a_held_out_photo_is_refused(run_copy, leaf_data, tmp_path, case, role):
    data = shutil.copytree(leaf_data, tmp_path / "data")
    sample = run_copy.card().training_sample
    seen = next(photo.path for photo, hashed in run_copy.provenance().photos if hashed in sample)
    moved = (data / seen.relative_to(leaf_data)).rename(data / "test" / seen.parent.name / "moved.png")
    if case == "re-encoded":
        open_photo(moved).resize((80, 80)).save(moved)
    if case == "no record":
        run_copy.data_file.unlink()

    with pytest.raises(leafmobile.InputError, match=r"1 photo that this run holds out.*moved.png"):
        leafmobile.train(data, out=tmp_path / "student", **BRIEF | {role: run_copy.path})


def test_first_weights_that_saw_held_out_photos_are_refused(trained_run, leaf_data, tmp_path):
    shutil.copytree(leaf_data / "train", tmp_path / "swapped" / "val")
    shutil.copytree(leaf_data / "val", tmp_path / "swapped" / "train")
    with pytest.raises(leafmobile.InputError, match="at least 96 photos that this run holds out"):
        leafmobile.train(tmp_path / "swapped", out=tmp_path / "new", **BRIEF | {"init": trained_run.path})

    assert not (tmp_path / "new").exists()


def test_a_weights_file_is_refused_as_a_teacher(trained_run, leaf_data, tmp_path):
    with pytest.raises(leafmobile.InputError, match=r"is a file\. Give --teacher a run folder, or a .tflite"):
        leafmobile.train(leaf_data, out=tmp_path / "student", teacher=trained_run.weights_file, **BRIEF)
