"""Finding the candidates that fit, by measuring files with random weights before any training."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from leafmobile.bench.untrained import untrained_card, untrained_int8_graph, untrained_network
from leafmobile.models import build_network
from leafmobile.models.cost import Cost as Counts
from leafmobile.models.cost import count_cost
from leafmobile.searching.budget import Cost
from leafmobile.searching.record import Record, Trial
from leafmobile.searching.space import Candidate

CARD_BYTES, CARD_BYTES_PER_SET = 1500, 2500
"""What training adds to the card in a file: its scores and settings, and some hashes of each data set."""
FEWEST_INSTRUCTIONS_PER_MAC = 0.1


class Sizing:
    """Each candidate that it measures joins the record's trials."""

    def __init__(self, record: Record, labels: Sequence[str], sets: int, folder: Path) -> None:
        self._record, self._labels, self._folder = record, labels, folder
        # A class map is spelt out in the card, which takes more than the user wrote.
        self._card_bytes = CARD_BYTES + sets * CARD_BYTES_PER_SET + 2 * len(json.dumps(record.choices))
        self._counts: dict[str, Counts] = {}

    def first_that_fits(self, candidates: Iterable[Candidate], spare: float = 1) -> Trial | None:
        """With `spare` times the usual room for float layers."""
        trials = (self.measured(each) for each in candidates if not self._surely_too_costly(each, spare))
        return next((trial for trial in trials if self._record.fits(trial, spare)), None)

    def measured(self, candidate: Candidate) -> Trial:
        if (trial := self._record.trial_of(candidate)) is None:
            trial = self._measure(candidate)
            self._record.trials.append(trial)
        return trial

    def _measure(self, candidate: Candidate) -> Trial:
        network = untrained_network(candidate.arch, len(self._labels), candidate.size, candidate.options)
        card = untrained_card(candidate.arch, network, self._labels)
        cost = self._record.budget.cost_of(untrained_int8_graph(network), card, self._folder, final=False)
        cost.bytes += self._card_bytes
        return Trial(candidate=candidate, cost=cost)

    def _surely_too_costly(self, candidate: Candidate, spare: float) -> bool:
        """By its weights and MACs, and by the others of its architecture. Measuring takes seconds."""
        if self._record.trial_of(candidate):
            return False
        own = self._count(candidate)
        floors = [Cost(bytes=own.parameters, instructions=round(FEWEST_INSTRUCTIONS_PER_MAC * own.macs))]
        for kin in (each for each in self._record.trials if each.candidate.arch == candidate.arch):
            theirs = self._count(kin.candidate)
            work = float(own.macs >= theirs.macs)
            if kin.candidate.options == candidate.options:
                work = min(own.macs / theirs.macs, 1)
            floors.append(kin.cost.scaled(own.parameters >= theirs.parameters, work))
        limits = self._record.budget.limits.items()
        return any(
            (getattr(floor.with_float_layers(spare), name) or 0) > limit
            for floor in floors
            for name, limit in limits
        )

    def _count(self, candidate: Candidate) -> Counts:
        if candidate.name not in self._counts:
            network = build_network(
                candidate.arch, len(self._labels), candidate.size, options=candidate.options
            )
            self._counts[candidate.name] = count_cost(network)
        return self._counts[candidate.name]
