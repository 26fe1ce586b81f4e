import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from leafmobile.artifacts.card import FORMAT_VERSION, Card
from leafmobile.tasks import task_of
from leafmobile.tasks.regions.record import DetectorRecord, Svms
from leafmobile.training.config_file import config_text
from leafmobile.util.errors import InputError

VERSION_1 = json.loads((Path(__file__).parent / "stored/version-1/run/card.json").read_text())


def test_a_version_1_card_gets_the_settings_that_it_was_trained_with():
    card = Card.from_json(json.dumps(VERSION_1 | {"architecture": "msnet"}), "a run")
    method = card.training

    assert (card.format_version, card.options) == (6, {"skip_blocks": True, "search": False})
    assert (method.optimizer, method.weight_decay, method.label_smoothing) == ("adamw", 0.05, 0.05)
    assert (method.warm_up, method.head_pace, method.augmentation, method.int8) == (0.08, 5, "basic", True)
    assert Card.from_json(card.to_json(), "a run") == card
    assert Card.from_json(json.dumps(VERSION_1), "a run").options == {}


@pytest.mark.parametrize(("run", "expected"), [("version-4", "values"), ("version-5/run", "pattern")])
def test_two_machines_may_differ_in_the_scale_of_probabilities_only_where_they_are_flattened(run, expected):
    card = Card.from_json((Path(__file__).parent / "stored" / run / "card.json").read_text(), run)

    assert task_of(card).agreement_in(card, "probabilities") == expected
    assert task_of(card).agreement_in(card, "familiarity") == "values"


def test_a_version_2_leafnet_has_the_minimal_trunk_and_reads_no_texture():
    stored = json.loads((Path(__file__).parent / "stored/version-2/run/card.json").read_text())

    assert Card.from_json(json.dumps(stored | {"architecture": "leafnet"}), "a run").options == {
        "minimal": True,
        "texture": False,
    }
    assert Card.from_json(json.dumps(stored), "a run").options == {}


seeded = settings(max_examples=200, deadline=None, database=None, derandomize=True)
OPENED = Card.from_json(json.dumps(VERSION_1), "a run")
SVMS = Svms(features=[0], weights=[[1.0]] * 3, biases=[0.0] * 3)
DETECTOR = DetectorRecord(boxes=8, boxes_from="lesion step", needs_leaf=True, least_score=0.5, svms=SVMS)
TEXTS = [
    json.dumps(VERSION_1),
    OPENED.to_json().strip(),
    OPENED.model_copy(update={"task": "detection"}).with_record(DETECTOR).to_json().strip(),
]
USERS_OWN_KEYS = {"scores", "tools"}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def refusal(text):
    """None if the card opens."""
    try:
        task_of(Card.from_json(text, "a run"))
    except InputError as error:
        [line] = str(error).splitlines()
        return line
    return None


def entries(fields):
    """Each key, with the dictionary that holds it."""
    for key, value in fields.items():
        yield fields, key
        if isinstance(value, dict):
            yield from entries(value)


@seeded
@given(
    labels=st.lists(st.text(), min_size=2, max_size=5, unique=True),
    credits=st.lists(st.text(), max_size=3),
    class_map=st.dictionaries(st.text(), st.dictionaries(st.text(), st.text() | st.just(False)), max_size=2),
)
def test_any_labels_and_credits_come_back_from_the_card_and_from_the_settings(labels, credits, class_map):
    card = Card(**dict(OPENED) | {"labels": labels, "credits": credits, "class_map": class_map})
    again, repeat = Card.from_json(card.to_json().encode(), "a run"), tomllib.loads(config_text(card))

    assert again == card and (again.labels, again.credits, again.class_map) == (labels, credits, class_map)
    assert (repeat.get("credits", []), repeat.get("class_map", {})) == (credits, class_map)


@pytest.mark.parametrize("text", TEXTS, ids=["version 1", "classifier", "detector"])
def test_a_card_that_is_cut_off_anywhere_or_has_any_key_changed_is_refused(text):
    assert refusal(text) is None
    assert all("is damaged" in refusal(text[:length]) for length in range(len(text)))

    fields = json.loads(text)
    free = [fields[name] for name in USERS_OWN_KEYS]
    for holder, key in list(entries(fields)):
        if holder not in free:
            holder[f"{key}\n"] = holder.pop(key)
            assert "is damaged" in (refusal(json.dumps(fields)) or ""), key
            holder[key] = holder.pop(f"{key}\n")


@seeded
@given(text=st.sampled_from(TEXTS), value=JSON, data=st.data())
def test_any_value_in_any_place_is_refused_or_gives_a_card_that_can_be_written_again(text, value, data):
    fields = json.loads(text)
    holder, key = data.draw(st.sampled_from(list(entries(fields))))
    holder[key] = value

    if not refusal(json.dumps(fields)):
        card = Card.from_json(json.dumps(fields), "a run")
        assert Card.from_json(card.to_json(), "a run") == card


@seeded
@given(st.binary() | JSON.map(json.dumps))
@example("[" * 100_000)
@example(json.dumps(VERSION_1 | {"labels": ["rust", "healthy", "rust"]}))
@example(json.dumps(OPENED.model_dump() | {"format_version": 0}))
def test_what_is_no_card_is_refused(text):
    assert "is damaged" in (refusal(text) or "")


@seeded
@given(version=st.integers(min_value=FORMAT_VERSION + 1), new=st.dictionaries(st.text(), JSON, max_size=2))
def test_a_newer_card_is_named_as_that_whatever_it_holds(version, new):
    assert "newer leafmobile" in refusal(json.dumps(OPENED.model_dump() | new | {"format_version": version}))
