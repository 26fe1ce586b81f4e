"""From a plan and its photos to every file of a run, in the workspace's draft."""

import json
from dataclasses import asdict, replace

from leafmobile.artifacts.card import Card, tool_versions
from leafmobile.artifacts.graph_file import save_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import SPLITS, Dataset
from leafmobile.data.examples import Examples
from leafmobile.data.folds import Fold
from leafmobile.data.provenance import Provenance
from leafmobile.exporting.finalize import finalize
from leafmobile.models.weights import save_weights
from leafmobile.tasks.learner import Finished, trace_if_exportable
from leafmobile.training.config_file import config_text
from leafmobile.training.fitting import Fitted, fit
from leafmobile.training.fold_scores import CrossValidation
from leafmobile.training.plan import Plan
from leafmobile.training.plots import curves_png, search_png
from leafmobile.training.request import task_for
from leafmobile.training.teaching import first_teachers_plan
from leafmobile.training.workspace import Workspace
from leafmobile.util import distributed
from leafmobile.util.files import write_file
from leafmobile.util.progress import note, working


def draft(plan: Plan, listed: Dataset, cache: PixelCache, workspace: Workspace) -> None:
    if plan.folds:
        _draft_folds(plan, plan.folds, listed, cache, workspace)
    else:
        _draft_run(plan, None, listed, cache, workspace)


def _draft_folds(plan: Plan, folds: int, listed: Dataset, cache: PixelCache, workspace: Workspace) -> None:
    workspace.record_photos(Provenance.of(listed), listed.place)
    cards = []
    for number in range(1, folds + 1):
        inner = Workspace(workspace.draft.fold_run(number).path, workspace.scratch)
        if not inner.run.card_file.exists():
            note(f"Fold {number} of {folds}.")
            _train_within(plan, Fold(number, folds), listed, cache, inner)
        cards.append(inner.run.card())
    write_file(workspace.draft.settings_file, inner.run.settings_file.read_bytes())
    write_file(workspace.draft.folds_file, CrossValidation.of(cards).model_dump_json(indent=2))


def _train_within(
    plan: Plan, fold: Fold | None, listed: Dataset, cache: PixelCache, inner: Workspace
) -> None:
    with inner.claimed():
        if not inner.drafted:
            _draft_run(plan, fold, listed, cache, inner)
        inner.publish()


def _train_teacher(student: Plan, fold: Fold | None, listed: Dataset, workspace: Workspace) -> None:
    if not (inner := Workspace(workspace.first_teacher)).run.card_file.exists():
        plan = first_teachers_plan(student, len(listed.photos))
        note(f"Training a teacher first: {plan.arch} at {plan.size} px.")
        with PixelCache(plan.size, workspace.draft.path) as cache:
            _train_within(plan, fold, replace(listed, pool=[]), cache, inner)


def _draft_run(
    plan: Plan, fold: Fold | None, listed: Dataset, cache: PixelCache, workspace: Workspace
) -> None:
    if plan.unlabelled and not plan.teacher:
        _train_teacher(plan, fold, listed, workspace)
    distributed.broadcast(lambda: (plan, fold))
    fitted = fit(plan, fold, listed, cache, workspace)
    note("Finishing the model on the validation photos. That can change the accuracy.")
    with working("Finishing"):
        finished = fitted.learner.finish(fitted.model, fitted.examples, fitted.settings)
    save_weights(fitted.model, workspace.draft.weights_file)
    card = _card(plan, fitted, finished).with_run_id(workspace.draft.weights_file)
    if plan.int8 and (graph := trace_if_exportable(fitted.model)):
        train, val = (Examples(fitted.dataset.split(name), card.labels, cache) for name in SPLITS[:2])
        int8, card = next(finalize(fitted.model, graph, card, train, val))
        save_graph(int8, workspace.draft.int8_file)
    _write_records(workspace.draft, fitted, card)


def _card(plan: Plan, fitted: Fitted, finished: Finished) -> Card:
    return finished.card(
        task=task_for(plan).NAME,
        architecture=plan.arch,
        options=plan.options,
        labels=fitted.learner.labels,
        class_map=plan.class_map,
        preprocessing=fitted.model.preprocessing,
        training=fitted.settings,
        training_sample=fitted.provenance.training_sample(),
        inherited_sample=fitted.inherited_sample,
        float_budget=plan.float_budget,
        credits=plan.credits,
        tools=tool_versions("leafmobile", "torch", "timm"),
    )


def _write_records(draft: RunFolder, fitted: Fitted, card: Card) -> None:
    write_file(draft.history_file, json.dumps([asdict(epoch) for epoch in fitted.history], indent=2))
    write_file(draft.curves_file, curves_png(fitted.history, fitted.measure))
    if fitted.search:
        write_file(draft.search_file, fitted.search.model_dump_json(indent=2))
        write_file(draft.search_plot_file, search_png(fitted.search))
    write_file(draft.settings_file, config_text(card))
    write_file(draft.card_file, card.to_json())
