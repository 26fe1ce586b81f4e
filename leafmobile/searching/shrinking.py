"""What a finished run's file costs, and giving up float layers where it would not fit the budget."""

from bisect import bisect_left
from dataclasses import replace
from functools import cache
from tempfile import TemporaryDirectory

from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.ownership import amended
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.cache import PixelCache
from leafmobile.exporting.finalize import Int8, finalize
from leafmobile.exporting.job import export
from leafmobile.exporting.photos import RunPhotos
from leafmobile.scoring.limits import Limits
from leafmobile.searching.budget import Budget, Cost
from leafmobile.tasks.stored import load_network
from leafmobile.training.config_file import config_text
from leafmobile.util.files import write_file

SHARES = (0, 0.05, 0.1, 0.2, 0.35, 0.6, 1)
"""Float budgets. Each bounds both bytes and instructions, so one above the room in bytes may still fit."""


def shrink_to_fit(run: RunFolder, budget: Budget) -> Cost:
    """To the most float layers that fit. Returns what its file then costs."""
    card = run.card()
    assert card.training
    settings = card.training
    if budget.room(cost := budget.cost_of(load_graph(run.int8_file), card, run.path)) >= 0:
        return cost
    network = load_network(run)
    graph = network.trace()
    with PixelCache(card.preprocessing, run.path) as pixels:
        photos = RunPhotos(run, None, None, pixels).for_quantizing()

        @cache
        def quantized(share: float) -> tuple[Int8, Cost]:
            limit = {"float_budget": share}
            limited = card.model_copy(update=limit | {"training": settings.model_copy(update=limit)})
            int8 = next(finalize(network, graph, limited, *photos))
            return int8, budget.cost_of(*int8, run.path)

        too_much = bisect_left(SHARES, True, lo=1, key=lambda share: budget.room(quantized(share)[1]) < 0)
        int8, cost = quantized(SHARES[too_much - 1])
    int8.store_in(run)
    with amended(run, card) as draft:
        write_file(draft.settings_file, config_text(int8.card))
    return cost


def cost_without_refused_half(run: RunFolder, budget: Budget) -> Cost | None:
    """None unless the gate refuses the fp16 arithmetic that its cost counted on."""
    if not (graph := load_graph(run.int8_file)).allows_half:
        return None
    with TemporaryDirectory(dir=run.path) as scratch:
        if export(run.path, target=budget.target, limits=Limits(), out=scratch)[0].half:
            return None
    return budget.cost_of(replace(graph, allows_half=False), run.card(), run.path)
