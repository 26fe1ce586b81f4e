"""All that brings what an earlier release stored up to today's formats. No other code knows the old ones."""

from collections.abc import Callable
from typing import Any

from leafmobile.artifacts.settings import OptionValues

Fields = dict[str, Any]


def migrate_card(fields: Fields) -> Fields:
    return _migrated(fields, [_card_2, _with_every_option, _with_every_option, _card_5])


def options_as_trained(architecture: str, stored: OptionValues) -> OptionValues:
    """A run stores every option that there is, so a LeafNet without one of these is from before it."""
    return {"texture": False, "exemplars": False, **stored} if architecture == "leafnet" else stored


def _migrated(fields: Fields, steps: list[Callable[[Fields], Fields]]) -> Fields:
    """The first step leads from version 1 to version 2, and so on."""
    for version, step in enumerate(steps, start=1):
        if fields["format_version"] == version:
            fields = step(fields) | {"format_version": version + 1}
    return fields


def _card_2(fields: Fields) -> Fields:
    """Version 1 did not record what no one could choose."""
    method = {
        "optimizer": "adamw",
        "weight_decay": 0.05,
        "warm_up": 0.08,
        "final_learning_rate": 0,
        "head_pace": 5,
        "label_smoothing": 0.05,
        "augmentation": "basic",
    }
    options = {"skip_blocks": True, "search": False} if fields["architecture"] == "msnet" else {}
    return fields | {"options": options, "training": method | fields["training"]}


def _with_every_option(fields: Fields) -> Fields:
    """Versions 3 and 4 each gave LeafNet a head."""
    return fields | {"options": options_as_trained(fields["architecture"], fields.get("options", {}))}


def _card_5(fields: Fields) -> Fields:
    """Until version 5, every photo was stretched to a square."""
    return fields | {"preprocessing": {"height": fields["input_size"], "width": fields["input_size"]}}
