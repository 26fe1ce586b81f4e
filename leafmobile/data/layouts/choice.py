"""The one rule that decides which sources give the labels.

The source with the best evidence leads. The others that may also be the labels must agree with it,
and then add their photos. The rest are about something else.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from leafmobile.data.layouts.columns import is_named
from leafmobile.data.layouts.source import Evidence, Source
from leafmobile.data.layouts.table import LAYOUT as TABLE
from leafmobile.data.layouts.table import heading_key
from leafmobile.util.errors import InputError
from leafmobile.util.wording import counted, some


def joined(sources: Iterable[Source]) -> list[Source]:
    """Files of one kind that cover different photos, such as `train.csv` and `val.csv`, as one source."""
    parts: dict[object, list[tuple[set[Path], list[Source]]]] = defaultdict(list)
    for source in sources:
        alike = parts[_kind(source), source.problem, source.numbered and source.layout == TABLE]
        if not (part := next((part for part in alike if part[0].isdisjoint(source.paths)), None)):
            alike.append(part := (set(), []))
        part[0].update(source.paths)
        part[1].append(source)
    return [
        replace(
            members[0],
            entries=[entry for member in members for entry in member.entries],
            files=[file for member in members for file in member.files],
        )
        for alike in parts.values()
        for _, members in alike
    ]


def picked(sources: Sequence[Source], choice: str) -> list[Source]:
    """Those that `--label-source` names, and the files of the same kind that cover other photos."""
    named = [source for source in sources if _answers_to(source, choice)]
    kinds, covered = set(map(_kind, named)), {path for source in named for path in source.paths}
    return named + [
        replace(source, entries=[entry for entry in source.entries if entry.path not in covered])
        for source in sources
        if _kind(source) in kinds and 2 * len(source.paths & covered) < len(source.paths)
    ]


def choose(root: Path, sources: Sequence[Source]) -> list[Source]:
    """The sources that count. For each photo, the first of them that labels it holds."""
    if not sources:
        return []
    leader = max(sources, key=lambda source: (source.evidence, len(source.labels), source.declared))
    chosen = [source for source in sources if source is leader or _contends(source, leader)]
    labelled = {path for source in chosen for path in source.labels}
    for source in sources:
        # An unclear table of something else is harmless, and so is a competition's test.csv.
        unlabelled = any(
            entry.split in ("train", "val") and entry.path not in labelled for entry in source.entries
        )
        if source.problem and (unlabelled or any(source is each for each in chosen)):
            raise source.problem
    _require_agreement(root, chosen, leader, sources)
    return sorted(chosen, key=lambda source: (not source.has_boxes, source is not leader))


def described(source: Source) -> str:
    if source.layout != TABLE:
        return source.layout + (f" in {source.files[0]}" if len(source.files) == 1 else "")
    columns = " and ".join(f"'{heading}'" for heading in source.kind.split("+"))
    plural = "s" if "+" in source.kind else ""
    return some(source.files) + (f" (column{plural} {columns})" if source.kind else "")


def option_for(source: Source, sources: Sequence[Source]) -> str:
    """The shortest `--label-source` that picks it and no other."""
    spellings = (
        [*source.files[:1], source.kind] if source.layout == TABLE else [source.kind, *source.files[:1]]
    )
    others = [other for other in sources if other is not source]
    unique = (each for each in spellings if not any(_answers_to(other, each) for other in others))
    return "--label-source " + shlex.quote(next(unique, ":".join([*source.files[:1], source.kind])))


def _contends(source: Source, leader: Source) -> bool:
    """Whether it may be the labels too, by its classes, its evidence or how many photos it covers."""
    if not source.labels or source.evidence == Evidence.SINGLE_FOLDER:
        return source.evidence == leader.evidence and not leader.labels
    shares_a_class = not source.numbered and not source.classes.isdisjoint(leader.classes)
    covers_far_more = source.evidence >= Evidence.PLAUSIBLE and len(source.labels) > 2 * len(leader.labels)
    # Labels for a few of the same photos, with classes of their own, are a sample or a model's output.
    is_sample = 2 * len(source.labels) < len(leader.labels) and not source.paths.isdisjoint(leader.labels)
    return shares_a_class or covers_far_more or (_is_as_likely(source, leader) and not is_sample)


def _is_as_likely(source: Source, leader: Source) -> bool:
    # Folders of unknown names may be farms, and then any column of names may be the classes.
    if leader.evidence == Evidence.PLAUSIBLE and not leader.files and source.evidence == Evidence.ONLY_COLUMN:
        return not source.numbered
    return source.declared or source.evidence == leader.evidence


def _require_agreement(root: Path, chosen: list[Source], leader: Source, found: Sequence[Source]) -> None:
    def refuse(first: Source, second: Source, how: str) -> InputError:
        options = [
            f"{option_for(each, found)} for {described(each)}, with {some(sorted(each.classes), 4)} "
            f"on {counted(len(each.labels))}"
            for each in [
                first,
                second,
                *(each for each in chosen if each is not first and each is not second),
            ][:4]
        ]
        return InputError(f"The labels in {root} are ambiguous: {how}. Give {'; or '.join(options)}.")

    first_said: dict[Path, Source] = {}
    for source in chosen:
        for path, classes in source.labels.items():
            earlier = first_said.setdefault(path, source)
            theirs = earlier.labels[path]
            # A photo in the folder `rust` may have boxes of rust and of scab.
            if not (classes <= theirs or theirs <= classes):
                how = (
                    f"{path} is '{min(theirs - classes)}' by {described(earlier)} "
                    f"but '{min(classes - theirs)}' by {described(source)}"
                )
                raise refuse(earlier, source, how)
    for source in chosen:
        if source.labels and not source.classes & leader.classes:
            raise refuse(leader, source, f"{described(leader)} and {described(source)} share no class")


def _kind(source: Source) -> tuple[str, str]:
    return source.layout, heading_key(source.kind)


def _answers_to(source: Source, choice: str) -> bool:
    kind = heading_key(source.kind)
    if heading_key(choice) in (kind, kind.partition(":")[0]):
        return True
    file, _, column = choice.rpartition(":")
    return any(
        is_named(name, choice) or (is_named(name, file) and heading_key(column) == kind)
        for name in source.files
    )
