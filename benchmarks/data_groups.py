"""Test accuracy with and without keeping shots of one leaf together, on a set whose splits are merged.

python -m benchmarks.data_groups CHILLI
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import leafmobile
from leafmobile.data.audit import check_data
from leafmobile.data.layouts import read_dataset
from leafmobile.util.files import write_file

RESULTS = Path(__file__).parent / "results" / "data_groups.json"
TRAINING: dict[str, Any] = {"size": 64, "epochs": 4, "folds": 3}


def main(data: Path) -> None:
    """By cross-validation, so that both ways score every photo once."""
    with TemporaryDirectory() as scratch:
        merged = Path(scratch, "merged")
        for photo in read_dataset(data).photos:
            (merged / photo.label).mkdir(parents=True, exist_ok=True)
            (merged / photo.label / photo.path.name).symlink_to(photo.path.resolve())
        audit = check_data(merged)
        results: dict[str, object] = {"photos": len(audit.labelled), "groups": len(audit.leaves), **TRAINING}
        for name, group in [("grouped", None), ("ungrouped", "none")]:
            run = leafmobile.train(merged, out=Path(scratch, name), group=group, **TRAINING)
            cards = [run.fold_run(fold + 1).card() for fold in range(TRAINING["folds"])]
            results[name] = [round(card.scores["test"].accuracy, 4) for card in cards]
            results["architecture"] = cards[0].architecture
    print(results)
    write_file(RESULTS, json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
