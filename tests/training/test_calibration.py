import numpy as np
import pytest
import torch
from PIL import Image

import leafmobile
from leafmobile.imaging.pixels import fit_to_input
from leafmobile.models.stored import load_classifier
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.calibration import calibrate_heads, choose_thresholds, enough_support
from leafmobile.tasks.classification.outliers import PAINTERS, draw_outliers
from tests.leaves import SPOT_COLOURS, TINY_TRAINING, draw_leaf


def passing_head():
    head = torch.nn.Linear(2, 2)
    head.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
    return head


def calibrated(logits, targets):
    head = passing_head()
    calibrate_heads([(head, logits)], targets)
    return head(logits).softmax(1).amax(1).mean().item()


@pytest.mark.parametrize("margin", [0.5, 9.0])
def test_a_model_right_four_times_in_five_comes_to_say_so(margin):
    logits = torch.tensor([[margin, 0]]).repeat(1000, 1)

    assert calibrated(logits, (torch.arange(1000) % 5 == 0).long()) == pytest.approx(0.8, abs=0.005)


def test_eight_right_answers_do_not_make_a_model_certain():
    assert calibrated(torch.tensor([[5.0, 0]]).repeat(8, 1), torch.zeros(8).long()) == pytest.approx(
        0.95, abs=0.005
    )


@pytest.mark.parametrize(("worth", "factor"), [(0.02, 0.02), (-0.02, 0)])
def test_a_second_head_counts_for_what_it_knows_and_one_that_misleads_is_silenced(worth, factor):
    random = torch.Generator().manual_seed(0)
    first, second = torch.randn(2, 20_000, 2, generator=random) * torch.tensor([2, 50]).view(2, 1, 1)
    targets = (first / 2 + worth * second).softmax(1).multinomial(1, generator=random).ravel()
    head = passing_head()

    calibrate_heads([(passing_head(), first), (head, second)], targets)

    assert head.weight[0, 0].item() == pytest.approx(factor, abs=0.001)


def always_class_0(familiarity):
    return Answers(np.tile([0.9, 0.1], (len(familiarity), 1)), familiarity[:, None])


def test_the_bar_gives_up_two_in_a_hundred_right_answers_and_ignores_wrong_ones():
    answers = always_class_0(np.r_[np.linspace(0, 1, 101), np.full(50, -1)])

    thresholds = choose_thresholds(answers, np.repeat([0, 1], [101, 50]), np.full(151, "lab"), 0.05)

    assert thresholds.familiarity == pytest.approx(0.02)


@pytest.mark.parametrize("counts", [(101, 101, 101), (0, 101, 101), (3, 0, 101)])
def test_a_motley_data_set_does_not_lower_the_bar_nor_a_tiny_one_raise_it(counts):
    familiarity = np.concatenate(list(map(np.linspace, (0.8, 0.1, 0.7), (0.9, 0.2, 0.8), counts)))
    sources = np.repeat(["lab", "web", "farm"], counts)

    thresholds = choose_thresholds(always_class_0(familiarity), np.zeros(sum(counts), int), sources, 0.05)

    assert thresholds.familiarity == pytest.approx(0.702)


def test_enough_support_is_what_nine_in_ten_right_answers_of_the_most_motley_set_have():
    support = np.r_[np.linspace(0.5, 1, 101), np.linspace(0.1, 0.6, 101), np.zeros(50)]

    bar = enough_support(support, support > 0, np.repeat(["lab", "web"], [101, 151]))

    assert bar == pytest.approx(0.15)


def test_a_run_turns_away_more_pictures_of_nothing_than_distance_alone_would(trained_run):
    model, thresholds, random = (
        load_classifier(trained_run),
        trained_run.card().thresholds,
        np.random.default_rng(9),
    )
    pictures = np.concatenate([draw_outliers(paint, 30, model.preprocessing, random) for paint in PAINTERS])

    passed = model.answer(pictures).familiar(thresholds).mean()
    model.familiarity.decoy_offsets.fill_(-1e6)

    assert passed < model.answer(pictures).familiar(thresholds).mean() / 2


def leaves_on(ground, seeds):
    """By class, drawn leaves whose grey ground is replaced by `ground(random)`."""
    for place, (label, spots) in enumerate(SPOT_COLOURS.items()):
        for seed in seeds + 1000 * place:
            leaf = np.asarray(draw_leaf(seed, spots))
            grey = np.ptp(leaf, axis=2, keepdims=True) < 35
            yield (
                label,
                np.where(grey, ground(np.random.default_rng(seed)), leaf).clip(0, 255).astype(np.uint8),
            )


def paper(random):
    return random.normal((150, 135, 185), 4)


def soil(random):
    return random.normal((110, 90, 60), 25, (12, 12, 3)).repeat(8, 0).repeat(8, 1)


def test_swapped_grounds_count_against_a_leaf_when_every_real_one_was_plain(tmp_path):
    for number, (label, pixels) in enumerate(leaves_on(paper, np.arange(50))):
        (tmp_path / "lab" / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / "lab" / label / f"{number}.png")
    options = TINY_TRAINING | {"size": 64, "int8": False, "augmentation": "field"}
    model = load_classifier(leafmobile.train(tmp_path / "lab", out=tmp_path / "run", **options))

    def familiarity(ground):
        photos = [Image.fromarray(pixels) for _, pixels in leaves_on(ground, np.arange(50, 60))]
        return model.answer(
            np.stack([fit_to_input(photo, model.preprocessing.height) for photo in photos])
        ).familiarity

    model.familiarity.decoy_offsets[: len(PAINTERS)] = -1e6
    on_paper, on_soil = familiarity(paper), familiarity(soil)
    model.familiarity.decoy_offsets.fill_(-1e6)

    assert np.median(familiarity(paper) - on_paper) == 0
    assert np.median(familiarity(soil) - on_soil) > 0.3
