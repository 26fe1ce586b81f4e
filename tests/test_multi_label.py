"""Several diseases on a leaf, from drawn photos to files, and models of that kind from elsewhere."""

import csv
import json
import shutil
from pathlib import Path
from threading import Thread
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from PIL import Image
from playwright.sync_api import expect
from scipy.special import expit
from sklearn.metrics import precision_recall_fscore_support
from torch import nn

import leafmobile
from harness.leaves import SPOT_COLOURS, TINY_TRAINING, draw_leaf
from leafmobile.artifacts.card import Card
from leafmobile.compiler.signature import Preprocessing
from leafmobile.data.dataset import Photo
from leafmobile.data.labels import classes_joined_in
from leafmobile.data.layouts import read_dataset
from leafmobile.data.photos import read_pixels
from leafmobile.review import features
from leafmobile.review.server import ReviewServer
from leafmobile.scoring.answers import Answers, Thresholds
from leafmobile.scoring.limits import Limits
from leafmobile.tasks.multi_label.heads import finished
from leafmobile.tasks.multi_label.model import MultiLabelModel
from leafmobile.tasks.multi_label.record import LabelThresholds, MultiLabelRecord
from leafmobile.tasks.multi_label.task import LabelComparison, MultiLabel
from tests.networks import Function

SETS = ["healthy", "blight", "rust", "blight rust"]
AS_TRAINED = {"size": 48, "mean": (0, 0, 0), "std": (1, 1, 1), "stretch": True}


def leaf(seed, diseases):
    """The left half has the first disease's spots, and the right half the last one's."""
    left, right = (np.asarray(draw_leaf(seed, SPOT_COLOURS[name])) for name in (diseases[0], diseases[-1]))
    middle = left.shape[1] // 2
    return Image.fromarray(np.hstack([left[:, :middle], right[:, middle:]]))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("several"), [("image", "labels", "split")]
    for split, count in [("train", 28), ("val", 10), ("test", 8)]:
        for labels in count * SETS:
            leaf(len(rows), labels.split()).save(root / f"{len(rows)}.png")
            rows.append((f"{len(rows)}.png", labels, split))
    with (root / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return root


def photos_of(data, split):
    rows = csv.DictReader((data / "labels.csv").read_text().splitlines())
    return {
        data / row["image"]: set(row["labels"].split()) - {"healthy"} for row in rows if row["split"] == split
    }


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    return leafmobile.train(
        data, task="multi-label", out=tmp_path_factory.mktemp("runs") / "run", **TINY_TRAINING
    )


def test_every_file_finds_both_diseases_and_eval_counts_as_scikit_learn_does(run, data, tmp_path):
    files, truth = leafmobile.export(run.path, target="all", out=tmp_path), photos_of(data, "test")

    assert len(files) == 4 and run.card().labels == ["blight", "rust"]
    for file in files:
        found = [set(each.labels) for each in leafmobile.load(file.path).predict(*truth)]
        result = leafmobile.evaluate(data, file.path)
        true, given = (
            [[label in each for label in result.labels] for each in side] for side in (truth.values(), found)
        )
        rates = precision_recall_fscore_support(true, given)
        np.testing.assert_allclose(
            [[each.precision, each.recall, each.f1, each.count] for each in result.classes],
            np.transpose(rates),
        )
        assert result.accuracy == np.mean(np.all(np.equal(true, given), 1)) > 0.8
        assert result.macro_f1 == pytest.approx(rates[2].mean())
        assert [each.count for each in result.by_number] == [8, 16, 8] and result.by_number[2].all_found > 0.5


def test_the_commands_show_the_labels(run, data, command, tmp_path):
    healthy, _, _, both = list(photos_of(data, "test"))[:4]

    answers = json.loads(
        command("predict", healthy, both, "--model", run.path, "--json", "--csv", "a.csv").stdout
    )
    scored = command("eval", data, "--model", run.path, "--out", "page.html", "--csv", "rows.csv")

    assert ",blight + rust,blight + rust," in (tmp_path / "rows.csv").read_text()
    assert [(each["label"], each["labels"]) for each in answers] == [
        ("healthy", []),
        ("blight + rust", ["blight", "rust"]),
    ]
    assert sum(answers[1]["probabilities"].values()) > 1
    assert "blight + rust" in (tmp_path / "a.csv").read_text("utf-8-sig")
    assert "Exactly right" in scored.stdout and "By label" in (tmp_path / "page.html").read_text("utf-8")
    assert command("predict", both, "--model", run.path, "--explain").returncode == 0


def test_its_settings_repeat_the_task_and_leafnet_trains_for_it(run, data, tmp_path):
    small = {"arch": "leafnet", "options": {"depth": 3, "width": 32}, "epochs": 2, "int8": False, "folds": 2}
    folds = leafmobile.cross_validate(data, config=run.settings_file, out=tmp_path, **small)

    assert leafmobile.load(tmp_path / "fold-runs" / "fold-1").card.task == "multi-label"
    assert folds.macro_f1.mean > 0.7


@pytest.mark.parametrize(
    ("cell", "said"),
    [("blight rust", "a class of its own"), ('"[""blight"", ""rust""]"', "Leaving out 46 photos")],
)
def test_a_classifier_names_the_task_for_photos_with_several_labels(data, command, tmp_path, cell, said):
    copy = shutil.copytree(data, tmp_path / "photos")
    (copy / "labels.csv").write_text((data / "labels.csv").read_text().replace("blight rust", cell))
    result = command("train", copy, "--init=none", "--size=32", "--epochs=1", "--no-int8")

    assert said in result.stderr and "--task multi-label" in result.stderr


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("scab rust", ["scab", "rust"]),
        ("Leaf_spot rust scab", ["leaf spot", "rust", "scab"]),
        ("rust+scab", ["rust", "scab"]),
        ("rust, mildew", ["rust", "mildew"]),
        ("canker|mildew", ["canker", "mildew"]),
        ("stem rust", ["stem rust"]),
        ("Pear: rot; blight", ["Pear: rot", "Pear: blight"]),
        ("Pepper,_bell___healthy", ["Pepper,_bell___healthy"]),
    ],
)
def test_a_cell_may_list_its_labels(name, parts):
    assert classes_joined_in(name, [name, "rust", "scab", "leaf spot"]) == parts


def test_it_is_neither_a_student_nor_a_teacher(run, data, trained_run, leaf_data, tmp_path):
    with pytest.raises(leafmobile.InputError, match="--teacher is not for multi-label"):
        leafmobile.train(data, task="multi-label", teacher=trained_run.path, out=tmp_path / "student")
    with pytest.raises(leafmobile.InputError, match="is for multi-label, and a teacher is a classifier"):
        leafmobile.train(leaf_data, teacher=run.path, out=tmp_path / "taught")


def test_a_class_map_renames_each_of_the_listed_labels_and_init_keeps_the_task(run, data, tmp_path):
    renamed = leafmobile.train(
        data, init=run.path, class_map={"rust": "Leaf rust"}, size=48, epochs=1, int8=False, out=tmp_path
    )

    assert (renamed.card().task, renamed.card().labels) == ("multi-label", ["Leaf rust", "blight"])
    assert [each.count for each in leafmobile.evaluate(data, renamed.path).classes] == [16, 16]


def test_sure_photos_keep_to_the_risk_however_many_labels_there_are():
    random, labels = np.random.default_rng(0), list("abcdefgh")
    probabilities = expit(random.normal(-5, 2.5, (4000, 8)))
    truth = random.random(probabilities.shape) < probabilities
    photos = [Photo(Path(), "").showing(list(np.array(labels)[row]) or ["healthy"]) for row in truth]
    record = MultiLabelRecord(thresholds=[LabelThresholds()] * 8, healthy=["healthy"])

    fitted = finished(
        Answers(probabilities[:2000], np.ones((2000, 1))), photos[:2000], labels, record, 0.1
    ).record

    present, unsure = fitted.decide(probabilities[2000:], labels)
    wrong = (present != truth[2000:]).any(1)[~unsure.any(1)]
    # By the rule of three, fewer than 3 / 0.1 sure photos could not show that risk even with no mistake.
    assert len(wrong) > 30 and wrong.mean() < 0.1


def test_a_review_finds_a_missing_label_and_its_page_adds_it(data, run, browser, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "timm_backbone", Mock(side_effect=leafmobile.InputError("no connection")))
    copy = shutil.copytree(data, tmp_path / "photos")
    (copy / "labels.csv").write_text(
        (data / "labels.csv").read_text().replace("\n156.png,blight rust", "\n156.png,rust")
    )

    review = leafmobile.review_data(copy, run.path)

    first = review.items[0]
    assert (first.photo.path.name, first.section, next(iter(first.guesses))) == (
        "156.png",
        "suspect",
        "blight rust",
    )
    assert review.classes == ["blight", "rust", "healthy"] and "conflict" not in {
        each.section for each in review.items
    }
    with ReviewServer(review) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        page = browser.new_page()
        page.goto(server.url)
        expect(page.locator("figcaption")).to_have_text("156.png")
        page.keyboard.press("1")
        expect(page.locator("#question")).to_have_text("Changed from rust to blight + rust")
        expect(page.locator("#classes [aria-pressed=true]")).to_have_count(2)
        page.keyboard.press("Enter")
        expect(page.locator("figcaption")).not_to_have_text("156.png")
        expect(page.locator("#status")).to_contain_text("1 decided, and saved")
        server.shutdown()
    assert [(photo.path.name, photo.mix) for photo in read_dataset(copy).mixed] == [
        ("156.png", ("blight", "rust"))
    ]


def answering(*rows):
    """A model that gives these probabilities and familiarities, a row for each photo."""
    each = LabelThresholds(present=0.4, sure_present=0.9, sure_absent=0.1)
    card = Card(
        task="multi-label",
        architecture="",
        labels=["rust", "scab"],
        preprocessing=Preprocessing.stretch(32),
        thresholds=Thresholds(familiarity=0.5, confidence=0),
    ).with_record(MultiLabelRecord(thresholds=[each, each], healthy=["healthy"]))
    return MultiLabelModel(None, card, lambda _: np.hsplit(np.float32(rows), [2]))


@pytest.mark.parametrize(
    ("rows", "label", "unsure", "reason"),
    [
        ([(0.95, 0.92, 1)], "rust + scab", [], None),
        ([(0.95, 0.45, 1)], "rust + scab", ["scab"], "torn"),
        ([(0.05, 0.2, 1)], "healthy", ["scab"], "torn"),
        ([(0.05, 0.05, 0)], "healthy", [], "unfamiliar"),
        ([(0, 0, 1)] * 5 + [(0.3, 0, 1)], "healthy", ["rust"], "torn"),
        ([(0, 0, 1), (0, 0, 0)], "healthy", [], "unfamiliar"),
        ([(0.95, 0, 1), (0, 0.95, 1), (0.5, 0.5, 0)], "rust + scab", [], None),
    ],
)
def test_each_label_has_its_own_doubt_and_clean_leaves_outvote_none(data, rows, label, unsure, reason):
    answer = answering(*rows).predict_together(*[data / "1.png"] * len(rows))

    assert (answer.label, answer.unsure, answer.reason, answer.sure) == (
        label,
        unsure,
        reason,
        reason is None,
    )


@pytest.mark.parametrize(
    ("rows", "used", "reason"),
    [
        ([(0, 0, 1), (0, 0, 1)], [True, True], None),
        ([(0, 0, 1), (0.95, 0, 1), (1, 1, 0)], [False, True, False], None),
        ([(0, 0, 1), (0.3, 0, 1), (1, 1, 0)], [False, True, False], "torn"),
        ([(0, 0, 1), (0, 0, 0)], [False, True], "unfamiliar"),
    ],
)
def test_a_plants_answer_comes_from_the_photos_with_signs_or_else_the_strange_ones(data, rows, used, reason):
    answer = answering(*rows).predict_together(*[data / "1.png"] * len(rows))

    assert (answer.used, answer.reason) == (used, reason)


def test_the_gate_refuses_a_file_that_loses_the_second_disease():
    probabilities = np.float32([[0.95, 0.02]] * 80 + [[0.95, 0.9]] * 20)
    squeezed = probabilities * np.float32([1, 0.3])

    parity = LabelComparison(
        *(Answers(each, np.ones((100, 1))) for each in (probabilities, squeezed))
    ).parity(answering().card, None)

    assert parity.agreement == 0.8 and Limits().breaches(parity)


@pytest.fixture(scope="module")
def module(data):
    """Trained with a sigmoid in plain PyTorch. It gives raw scores."""
    torch.manual_seed(0)
    truth = photos_of(data, "train")
    layers = [nn.Conv2d(3, 16, 3, 2), nn.BatchNorm2d(16), nn.ReLU(), nn.AdaptiveMaxPool2d(1), nn.Flatten()]
    module = nn.Sequential(*layers, nn.Linear(16, 2))
    images, targets = (
        images_of(truth),
        torch.tensor([[float(name in each) for name in ("blight", "rust")] for each in truth.values()]),
    )
    optimizer = torch.optim.Adam(module.parameters(), 0.03)
    for _ in range(80):
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(module(images), targets).backward()
        optimizer.step()
    return module.eval()


def images_of(paths):
    return torch.tensor(np.stack([read_pixels(path, 48) for path in paths])).permute(0, 3, 1, 2) / 255


@pytest.mark.parametrize("ends_in_sigmoid", [True, False])
def test_an_import_gives_its_authors_probabilities(module, data, tmp_path, ends_in_sigmoid):
    source, task = (nn.Sequential(module, nn.Sigmoid()), None) if ends_in_sigmoid else (module, "multi-label")
    run = leafmobile.import_model(source, task=task, data=data, out=tmp_path, **AS_TRAINED)
    [file], truth = leafmobile.export(run.path, target="tflite"), photos_of(data, "test")

    expected = module(images_of(truth)).sigmoid().detach().numpy()
    in_float, in_int8 = (leafmobile.load(path).predict(*truth) for path in (run.path, file.path))
    np.testing.assert_allclose([list(each.probabilities.values()) for each in in_float], expected, atol=1e-4)
    assert sum(len(each.labels) == 2 for each in in_int8) >= np.sum((expected > 0.5).all(1)) - 1 >= 4


def test_raw_scores_are_not_guessed_at_where_the_photos_have_several_labels(module, data, tmp_path):
    with pytest.raises(leafmobile.InputError, match=r"46 photos with several labels.*--task multi-label"):
        leafmobile.import_model(module, data=data, out=tmp_path, **AS_TRAINED)


def test_where_nothing_settles_the_task_the_assumption_is_said(module, data, tmp_path, capfd):
    (photos := tmp_path / "photos").mkdir()
    for path in list(photos_of(data, "val"))[:20]:
        (photos / path.name).symlink_to(path)
    run = leafmobile.import_model(
        module, data=photos, labels=["a", "b"], int8=False, out=tmp_path / "run", **AS_TRAINED
    )

    assert run.card().task == "classification" and "add --task multi-label" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        (nn.Softmax(1), {"task": "multi-label"}, "ends in a softmax"),
        (nn.Sigmoid(), {"task": "classification"}, "ends in a sigmoid"),
        (
            nn.Sequential(nn.Sigmoid(), Function(lambda x: torch.cat([x[:, :1], x[:, 1:]], 1))),
            {"task": "multi-label"},
            "one final sigmoid",
        ),
        (nn.Sigmoid(), {"labels": ["rust", "blight"]}, "near chance"),
    ],
)
def test_an_import_that_the_evidence_speaks_against_stops(module, data, tmp_path, last, options, message):
    with pytest.raises(leafmobile.InputError, match=message):
        leafmobile.import_model(nn.Sequential(module, last), data=data, out=tmp_path, **AS_TRAINED | options)


def table_of(folder, headings, *rows):
    for number in range(len(rows)):
        draw_leaf(number, SPOT_COLOURS["rust"]).save(folder / f"{number}.png")
    lines = [f"image,{headings}", *(f"{number}.png,{row}" for number, row in enumerate(rows))]
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


@pytest.mark.parametrize(
    ("headings", "labels"),
    [("rust,scab", ["rust", "scab", "healthy"]), ("rust,healthy", ["rust", "healthy"])],
)
def test_a_row_of_zeros_is_a_healthy_leaf_unless_health_has_a_column(tmp_path, headings, labels):
    table_of(tmp_path, headings, "1,0", "0,1", "0,0", ",")

    dataset = read_dataset(tmp_path, view=MultiLabel().view)

    assert [photo.label for photo in dataset.photos] == labels
    assert len(dataset.unlabelled) == 4 - len(labels)
    assert len(read_dataset(tmp_path).photos) == 2


def test_the_columns_of_the_diseases_can_be_named_among_others(tmp_path):
    table_of(tmp_path, "miner,rust,phoma,severity", "1,1,0,3", "0,0,1,2", "0,0,0,0")

    with pytest.raises(leafmobile.InputError, match=r"--label-source miner\+rust\+phoma\."):
        read_dataset(tmp_path)
    dataset = read_dataset(tmp_path, view=MultiLabel().view, label_source="miner+rust+phoma")

    assert [photo.label for photo in dataset.photos] == ["miner + rust", "phoma", "healthy"]


def test_a_heading_that_only_starts_like_a_prediction_is_kept(tmp_path):
    table_of(tmp_path, "rust,predator damage,pred_rust", "1,0,1", "0,1,1")

    assert read_dataset(tmp_path).labels == ["predator damage", "rust"]
