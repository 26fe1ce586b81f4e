import json
from pathlib import Path

from leafmobile.card import Card

VERSION_1 = json.loads((Path(__file__).parent / "stored/version-1/run/card.json").read_text())


def test_a_version_1_card_gets_the_settings_that_it_was_trained_with():
    card = Card.from_json(json.dumps(VERSION_1 | {"architecture": "msnet"}), "a run")
    method = card.training

    assert (card.format_version, card.options) == (2, {"skip_blocks": True, "search": False})
    assert (method.optimizer, method.weight_decay, method.label_smoothing) == ("adamw", 0.05, 0.05)
    assert (method.warm_up, method.head_pace, method.augmentation, method.int8) == (0.08, 5, "basic", True)
    assert Card.from_json(card.to_json(), "a run") == card
    assert Card.from_json(json.dumps(VERSION_1), "a run").options == {}
