import json
import re
from unittest.mock import Mock

import pytest

import leafmobile
from harness.leaves import TINY_TRAINING
from leafmobile.artifacts.card import StudentRecord
from leafmobile.bench.phone import is_set_up
from leafmobile.exporting.files import GateError
from leafmobile.searching import halving, job, pace
from leafmobile.searching.budget import Budget, Cost
from leafmobile.searching.incumbent import Incumbent
from leafmobile.searching.record import Record, Trial, Validation
from leafmobile.searching.shrinking import shrink_to_fit
from leafmobile.searching.sizing import Sizing
from leafmobile.searching.space import FAMILIES, Candidate, Family
from leafmobile.tasks.classification import teacher
from tests import foreign_files
from tests.training.runs import contents

CUT = Family(arch="leafnet", members=[{"depth": 3, "width": width} for width in (96, 48, 16)])
TINY = Family(arch=TINY_TRAINING["arch"])
TOO_LARGE = Family(arch="mobilenetv3-large")
BUDGET = {"max_bytes": 300_000}
OFFLINE = {"init": "none", "batch_size": 8}
LENIENT = leafmobile.Limits(loss_photos=99, agreement=0, probability_change=1, sure_change=1)


@pytest.fixture(scope="module", autouse=True)
def small_space():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(halving, "FAMILIES", [TOO_LARGE, TINY, CUT])
        patch.setattr(halving, "SIZES", (48,))
        patch.setattr(halving, "SMALLEST", CUT.at(48)[-1])
        patch.setattr(pace, "default_epochs", lambda *_, **__: 10)
        patch.setattr(job, "TRAINING_OPTIONS", (*job.TRAINING_OPTIONS, *OFFLINE))
        yield


@pytest.fixture(scope="module")
def found(leaf_data, tmp_path_factory):
    return leafmobile.search(leaf_data, out=tmp_path_factory.mktemp("found") / "run", **BUDGET, **OFFLINE)


def test_the_result_is_a_run_whose_file_fits(found, leaf_data):
    assert found.cost.bytes == found.file.path.stat().st_size <= BUDGET["max_bytes"]
    assert leafmobile.evaluate(leaf_data, found.file.path).accuracy > 0.8
    assert found.run.card().architecture == found.record.winner.candidate.arch
    assert not list(found.run.path.glob(".*"))


def test_the_cost_before_training_is_that_of_the_trained_file_without_float_layers(found, tmp_path):
    [file] = leafmobile.export(found.run.path, target="tflite", float_budget=0, out=tmp_path)

    assert 0.95 < file.bytes / found.record.winner.cost.bytes <= 1


def test_only_the_widest_of_each_family_that_fits_is_trained(found):
    trained = [trial.candidate for trial in found.record.trials if trial.rounds]

    assert trained == [Candidate(arch=TINY.arch, size=48), CUT.at(48)[0]]


def test_the_winner_is_the_run_that_train_makes_from_its_settings(found, leaf_data, tmp_path):
    plain = leafmobile.train(leaf_data, config=found.run.settings_file, out=tmp_path)

    # A search measures the batch norms anew at each pause, which shows in the validation curves alone.
    differing = contents(plain).items() - contents(found.run).items()
    assert {name for name, _ in differing} <= {plain.curves_file.name}


def test_the_page_has_every_trained_candidate_and_judges_it(found):
    page = found.page.read_text(encoding="utf-8")

    assert all(trial.candidate.name in page for trial in found.record.ranked(1))
    assert "the best" in page and page.count("<svg") == 6


@pytest.mark.slow
def test_a_killed_search_resumes_and_finds_the_same(found, leaf_data, tmp_path, monkeypatch):
    real, calls = halving.train_partly, []

    def killed_on_the_third(data, until, **options):
        calls.append((options["arch"], until))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(data, until, **options)

    monkeypatch.setattr(halving, "train_partly", killed_on_the_third)
    with pytest.raises(KeyboardInterrupt):
        leafmobile.search(leaf_data, out=tmp_path, **BUDGET, **OFFLINE)
    with pytest.raises(leafmobile.InputError, match=r"unfinished search\. Add --resume"):
        leafmobile.search(leaf_data, out=tmp_path, **BUDGET, **OFFLINE)
    with pytest.raises(leafmobile.InputError, match="another budget"):
        leafmobile.search(leaf_data, out=tmp_path, resume=True, max_bytes=200_000, **OFFLINE)
    with pytest.raises(leafmobile.InputError, match="other photos"):
        leafmobile.search(leaf_data / "train", out=tmp_path, resume=True, **BUDGET, **OFFLINE)
    resumed = leafmobile.search(leaf_data, out=tmp_path, resume=True, **BUDGET, **OFFLINE)

    assert [until for _, until in calls] == [1, 1, 3, 3, 3]
    assert resumed.run.weights_file.read_bytes() == found.run.weights_file.read_bytes()


@pytest.mark.slow
def test_a_candidate_that_fails_is_dropped_and_named(leaf_data, tmp_path, monkeypatch):
    real = halving.train_partly

    def offline_for_leafnet(data, until, **options):
        if options["arch"] == "leafnet":
            raise leafmobile.InputError("Cannot get the ImageNet weights.")
        return real(data, until, **options)

    monkeypatch.setattr(halving, "train_partly", offline_for_leafnet)
    result = leafmobile.search(leaf_data, out=tmp_path, **BUDGET, **OFFLINE)

    assert result.record.winner.candidate.arch == TINY.arch
    assert "Cannot get the ImageNet weights." in result.page.read_text(encoding="utf-8")


def test_a_finished_search_is_kept_and_not_repeated(found, leaf_data, monkeypatch):
    monkeypatch.delattr(halving, "train_to_the_end")
    before = contents(found.run)

    with pytest.raises(leafmobile.InputError, match="holds a run already"):
        leafmobile.search(leaf_data, out=found.run.path, **BUDGET, **OFFLINE)
    again = leafmobile.search(leaf_data, out=found.run.path, resume=True, **BUDGET, **OFFLINE)

    assert again.record.winner == found.record.winner and contents(again.run) == before


def test_a_winner_that_the_gate_refuses_is_kept(found, leaf_data, monkeypatch):
    strict = leafmobile.Limits(probability_change=0)
    monkeypatch.setattr(job, "Limits", lambda: strict)

    with pytest.raises(leafmobile.LeafmobileError, match=r"is kept in .* To accept it as it is"):
        leafmobile.search(leaf_data, out=found.run.path, resume=True, **BUDGET, **OFFLINE)
    assert found.run.card_file.exists()


@pytest.mark.slow
def test_a_run_whose_float_layers_do_not_fit_gives_them_up_for_good(leaf_data, tmp_path):
    run = leafmobile.train(leaf_data, out=tmp_path / "run", float_budget=5, **TINY_TRAINING)
    [plain] = leafmobile.export(run.path, target="tflite", float_budget=0, out=tmp_path)
    budget = Budget(max_bytes=round(1.02 * plain.bytes))
    assert leafmobile.export(run.path, target="tflite")[0].bytes > budget.max_bytes

    cost = shrink_to_fit(run, budget)

    assert leafmobile.export(run.path, target="tflite")[0].bytes == cost.bytes <= budget.max_bytes
    assert f"float_budget = {run.card().float_budget}" in run.settings_file.read_text()
    assert run.card().float_budget < 5


@pytest.mark.slow
@pytest.mark.parametrize("refused_by", ["its card", "its file"])
def test_where_the_gate_refuses_the_only_finalist_one_with_more_room_is_finished(
    leaf_data, tmp_path, monkeypatch, refused_by
):
    if refused_by == "its card":
        limits = iter([leafmobile.Limits(probability_change=0), LENIENT])
        monkeypatch.setattr(halving, "Limits", lambda: next(limits))
    else:
        monkeypatch.setattr(halving, "Limits", lambda: LENIENT)
        refusal = leafmobile.ExportError({"tflite": GateError("It strays.")}, [])
        monkeypatch.setattr(halving, "cost_without_refused_half", Mock(side_effect=[refusal, None]))
    monkeypatch.setattr(job, "Limits", lambda: LENIENT)

    record = leafmobile.search(leaf_data, out=tmp_path, minutes=0.001, **BUDGET, **OFFLINE).record

    [refused] = [trial for trial in record.finalists if trial.refused_by_gate]
    assert record.winner is not refused and record.fits(record.winner, halving.MORE_ROOM)


def test_a_candidate_leaves_room_for_float_layers(found, tmp_path):
    widest = found.record.trial_of(CUT.at(48)[0])
    record = found.record.model_copy(deep=True)
    record.budget = Budget(max_instructions=1.1 * widest.cost.instructions)

    chosen = Sizing(record, ["a", "b", "c"], 1, tmp_path).first_that_fits(CUT.at(48))

    assert 1.25 * chosen.cost.instructions <= record.budget.max_instructions


@pytest.mark.slow
def test_with_no_labels_it_finds_the_cheapest_student_and_claims_agreement_alone(
    unlabelled_data, command, tmp_path, monkeypatch
):
    theirs = foreign_files.write_onnx(tmp_path / "theirs.onnx")
    (tmp_path / "labels.txt").write_text("\n".join(foreign_files.LABELS))
    real, lessons, asked = leafmobile.search, teacher._Teacher.lessons, []
    monkeypatch.setattr(teacher._Teacher, "lessons", lambda *given: asked.append(1) or lessons(*given))
    monkeypatch.setattr(leafmobile, "search", lambda *data, **options: real(*data, **options, **OFFLINE))
    monkeypatch.setattr(halving, "FAMILIES", [Family(arch="leafnet", members=CUT.members[-1:])])
    monkeypatch.setattr(halving, "SIZES", (64, 48))
    monkeypatch.setattr(pace, "default_epochs", lambda *_, **__: 3)
    for module in (halving, job):
        monkeypatch.setattr(module, "Limits", lambda: LENIENT)
    described = ["--labels", "labels.txt", "--mean", "0.485,0.456,0.406", "--std", "0.229,0.224,0.225"]
    limits = ["--max-instructions", "2e6", "--max-loss", 100, "--keep", "all", "--out", "run", "--json"]

    done = command("search", unlabelled_data, "--teacher", theirs, *described, *limits)

    found, page = json.loads(done.stdout), (tmp_path / "run" / "candidates.html").read_text(encoding="utf-8")
    assert found["size"] == 48 and found["as_good"] and found["instructions"] <= 2e6
    assert found["accuracy"] is None and found["teacher"]["macs"] == foreign_files.MACS
    assert "theirs.onnx" in page and f"{found['agreement']:.1%}" in page and ">accuracy" not in page
    assert str(tmp_path) not in (tmp_path / "run" / "candidates.json").read_text()
    assert len(asked) == 1
    assert [leafmobile.load(run).card.labels for run in (tmp_path / "all").iterdir()] == [
        foreign_files.LABELS
    ] * 2


@pytest.mark.slow
def test_the_page_sets_the_file_beside_its_teacher_on_the_test_photos(
    trained_run, leaf_data, tmp_path, monkeypatch
):
    # With a texture head, even this student would score as its teacher does, and a mix-up would not show.
    poor = Family(arch="leafnet", members=[{"depth": 3, "width": 16, "texture": False}])
    monkeypatch.setattr(halving, "FAMILIES", [poor])
    monkeypatch.setattr(pace, "default_epochs", lambda *_, **__: 1)
    for module in (halving, job):
        monkeypatch.setattr(module, "Limits", lambda: LENIENT)

    found = leafmobile.search(leaf_data, teacher=trained_run.path, out=tmp_path, **BUDGET, **OFFLINE)

    test, page = found.record.test, found.page.read_text(encoding="utf-8")
    theirs, ours = (
        leafmobile.evaluate(leaf_data, each).accuracy for each in (trained_run.path, found.file.path)
    )
    assert test.teacher.accuracy == theirs > ours == test.student.accuracy
    assert "18 test photos" in page and f"{ours:.1%}" in page


def test_a_candidate_that_0_5_0_recorded_keeps_the_minimal_trunk():
    stored = Candidate.model_validate(
        {"arch": "leafnet", "options": {"depth": 11, "width": 576}, "size": 160}
    )

    assert stored.options["minimal"]
    assert [each.name for each in FAMILIES if each.has(stored)] == ["minimal leafnet at depth 11"]


def test_the_winner_is_the_cheapest_student_that_is_as_good_or_else_the_closest():
    def student(size, shortfall, loss, refused=False):
        return Trial(
            candidate=Candidate(arch="leafnet", size=size),
            cost=Cost(bytes=1, instructions=size),
            student=StudentRecord(unlabelled=0, count=100, agreement=0.9, shortfall=shortfall),
            rounds=[Validation(accuracy=0.9, photos=100, loss=loss)] * 3,
            refused_by_gate=refused,
        )

    trials = [
        student(256, 0.008, 0.1),
        student(128, 0.01, 0.2),
        student(96, 0.02, 0.3),
        student(80, 0, 0.4),
        student(64, 0, 0, True),
    ]
    shipped = Incumbent(name="theirs", input_size=224, precision="fp32", macs=8000, cost=Cost(bytes=9))
    asked = {"minutes": 1, "choices": {}, "photos": "", "replaces": False, "trials": trials}
    budget = shipped.halved(Budget())

    winners = [Record(budget=budget, teacher=shipped, max_loss=each, **asked).winner for each in (0, 1, 2)]

    assert [each.candidate.size for each in winners] == [256, 128, 80] and budget.max_instructions == 1000


def test_a_budget_that_nothing_meets_is_refused_with_the_smallest_that_can_be(
    found, leaf_data, command, tmp_path
):
    result = command("search", leaf_data, "--max-bytes", 1000, "--out", "small")

    smallest = int(re.search(r"takes ([\d,]+) bytes", result.stderr)[1].replace(",", ""))
    assert result.returncode == 2 and smallest == pytest.approx(found.record.trials[0].cost.bytes, abs=100)
    assert not (tmp_path / "small").exists()


def test_out_of_time_it_still_trains_one_model_within_its_milliseconds(leaf_data, tmp_path):
    if not is_set_up():
        pytest.skip("missing tool: the emulated phones (run: leafmobile phone setup)")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(halving, "FAMILIES", [Family(arch="leafnet", members=CUT.members[-1:]), TINY])
        for module in (halving, job):
            patch.setattr(module, "Limits", lambda: LENIENT)
        result = leafmobile.search(leaf_data, out=tmp_path, max_ms=1, minutes=0.001, **OFFLINE)

    [trial] = json.loads(result.run.candidates_file.read_text())["trials"]
    assert trial["epochs"] == 1 and f"no time to try {TINY.arch}" in result.page.read_text(encoding="utf-8")
    assert result.cost.milliseconds == pytest.approx(trial["cost"]["milliseconds"], rel=0.25)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give a budget"),
        (["--max-bytes", 0], "Give a budget"),
        (["--max-bytes", 10**6, "--max-loss", 2], "for a search with a --teacher"),
        (["--teacher", "nowhere"], "There is no nowhere"),
        (["--max-ms", 5, "--core", "m1"], "no core 'm1'"),
        (["--max-ms", 5, "--target", "coreml"], "does not run on the emulated phones"),
        (["--max-bytes", 10**6, "--minutes", 0], "--minutes must be above 0"),
    ],
)
def test_a_bad_request_is_refused(leaf_data, command, flags, message):
    result = command("search", leaf_data, *flags)

    assert result.returncode == 2 and message in result.stderr


def test_a_difference_is_within_the_noise_where_few_photos_show_it():
    def scored(accuracy, photos):
        return Validation(accuracy=accuracy, photos=photos)

    assert scored(0.9, 100).within_noise_of(scored(0.95, 100))
    assert not scored(0.9, 1000).within_noise_of(scored(0.95, 1000))
