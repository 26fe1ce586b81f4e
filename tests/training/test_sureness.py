import numpy as np
import pytest
import torch

from leafmobile.answers import Answers
from leafmobile.training.decoys import PAINTERS, draw_decoys
from leafmobile.training.sureness import calibrate_head, choose_thresholds


def calibrated(logits, targets):
    head = torch.nn.Linear(2, 2)
    head.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
    calibrate_head(head, logits, targets)
    return head(logits).softmax(1).amax(1).mean().item()


@pytest.mark.parametrize("margin", [0.5, 9.0])
def test_a_model_right_four_times_in_five_comes_to_say_so(margin):
    logits = torch.tensor([[margin, 0]]).repeat(1000, 1)

    assert calibrated(logits, (torch.arange(1000) % 5 == 0).long()) == pytest.approx(0.8, abs=0.005)


def test_eight_right_answers_do_not_make_a_model_certain():
    assert calibrated(torch.tensor([[5.0, 0]]).repeat(8, 1), torch.zeros(8).long()) == pytest.approx(
        0.95, abs=0.005
    )


def always_class_0(familiarity):
    return Answers(np.tile([0.9, 0.1], (len(familiarity), 1)), familiarity[:, None])


def test_the_bar_gives_up_three_in_a_hundred_right_answers_and_ignores_wrong_ones():
    answers = always_class_0(np.r_[np.linspace(0, 1, 101), np.full(50, -1)])

    thresholds = choose_thresholds(answers, np.repeat([0, 1], [101, 50]), np.full(151, "lab"))

    assert thresholds.familiarity == pytest.approx(0.03)


@pytest.mark.parametrize("counts", [(101, 101, 101), (0, 101, 101), (3, 0, 101)])
def test_a_motley_data_set_does_not_lower_the_bar_nor_a_tiny_one_raise_it(counts):
    familiarity = np.concatenate(list(map(np.linspace, (0.8, 0.1, 0.7), (0.9, 0.2, 0.8), counts)))
    sources = np.repeat(["lab", "web", "farm"], counts)

    thresholds = choose_thresholds(always_class_0(familiarity), np.zeros(sum(counts), int), sources)

    assert thresholds.familiarity == pytest.approx(0.703)


def test_a_run_turns_away_more_pictures_of_nothing_than_distance_alone_would(trained_run):
    model, thresholds, random = (
        trained_run.classifier(),
        trained_run.card().thresholds,
        np.random.default_rng(9),
    )
    pictures = np.concatenate([draw_decoys(paint, 30, model.size, random) for paint in PAINTERS])

    passed = model.answer(pictures).familiar(thresholds).mean()
    model.familiarity.decoy_offsets.fill_(-1e6)

    assert passed < model.answer(pictures).familiar(thresholds).mean() / 2
