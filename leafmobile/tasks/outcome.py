"""What a classifier or a detector has to show when it is finished."""

from collections.abc import Callable
from dataclasses import dataclass

from leafmobile.compiler.ir.graph import Graph
from leafmobile.scoring.answers import Thresholds
from leafmobile.scoring.metrics import Score
from leafmobile.scoring.parity import Limits, Parity
from leafmobile.util.progress import note


@dataclass(frozen=True)
class Finished:
    thresholds: Thresholds
    score: Score
    int8: Graph | None = None
    int8_parity: Parity | None = None

    def quantised(
        self, int8: Graph, its_thresholds: Thresholds, compare: Callable[..., Parity]
    ) -> "Finished":
        """`compare` gives the parity on the validation photos, at some `thresholds`."""
        # Rounding makes every photo a little less familiar, and int8 is what reaches the phone.
        thresholds = self.thresholds if Limits().breaches(compare()) else its_thresholds
        parity = compare(thresholds=thresholds)
        note(f"Int8 with {len(int8.float_layers())} layers in float, on the validation photos: {parity}.")
        return Finished(thresholds, self.score, int8, parity)
