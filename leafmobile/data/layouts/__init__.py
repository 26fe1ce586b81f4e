"""The ways people lay out labelled photos, all read into one `Dataset`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from leafmobile.data.class_map import ClassMap, renamed, renaming_for
from leafmobile.data.dataset import Dataset, Photo, Split, View
from leafmobile.data.layouts import coco, folders, masks, plantnet, table, voc, yolo
from leafmobile.data.layouts.tree import Entry, Tree, split_named
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.text import folded, plain, printable, read_text
from leafmobile.util.wording import counted, some

# How spreadsheets, R, pandas and Roboflow write "no label". "None" is not here: it often means healthy.
_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "unlabeled", "unlabelled"}
_UNSUPPORTED = (".arw", ".cr2", ".cr3", ".dng", ".jp2", ".jxl", ".nef", ".orf", ".raf", ".rw2")


def read_dataset(root: Path, class_map: ClassMap | None = None, view: View | None = None) -> Dataset:
    """List the photos under `root`, or in the table `root`, with their labels and given splits.

    With a model's `class_map`, the labels are that model's. Decodes nothing. Says on stderr which photos
    a classifier cannot use.
    """
    dataset = list_dataset(root)
    if class_map:
        dataset = renamed(dataset, renaming_for(dataset, class_map))
        if not dataset.classes:
            raise InputError(f"The model's class map drops every class of {root}. Choose other photos.")
    dataset = view(dataset) if view else dataset
    note_unusable(dataset)
    return dataset


def list_dataset(root: Path) -> Dataset:
    """Under the set's own class names, and without a word on photos of several classes or none."""
    tree = _tree(root)
    layout, entries = _choose_layout(root, tree)
    dataset = _assemble(root, layout, tree, entries)
    if not dataset.photos and not dataset.mixed:
        raise InputError(
            f"None of the {counted(len(tree.photos))} in {tree.root} has a label. "
            "Put them in a folder for each class, or give each its class in a CSV of file and label."
        )
    if garbled := [name for name in dataset.classes if name != printable(name)]:
        raise InputError(
            f"The name of the class {printable(garbled[0])} in {tree.root} is not UTF-8. Rename its folder."
        )
    _note_left_out(dataset.missing, "named in the labels but not found")
    _note_left_out(tree.files(*_UNSUPPORTED), "in a format that must be converted first")
    spelling = _spellings(entries)
    _note_lost({spelling[name] for name in _classes(entries)} - set(dataset.classes))
    return dataset


def note_unusable(dataset: Dataset) -> None:
    """Say which photos a classifier cannot use."""
    unlabelled = [photo.path for photo in dataset.unlabelled]
    _note_left_out(unlabelled, "with no label (a name such as NA or unlabelled is none)")
    _note_left_out([photo.path for photo in dataset.mixed], "with more than one class")
    _note_lost(set(dataset.classes) - set(dataset.labels))


def _note_left_out(paths: list[Path], why: str) -> None:
    if paths:
        note(f"Leaving out {counted(len(paths))} {why}: {some(paths, 2)}.")


def _note_lost(classes: set[str]) -> None:
    if classes:
        note(f"That leaves no photos of {some(sorted(classes), 10)}.")


def _tree(root: Path) -> Tree:
    if not root.exists():
        raise InputError(f"{root} does not exist. Give the folder that holds your labelled photos.")
    if root.is_file() and root.suffix.lower() not in table.SUFFIXES:
        raise InputError(f"{root} is neither a folder nor a CSV of labels. Give the (unzipped) folder.")
    tree = Tree(root if root.is_dir() else root.parent)
    if not tree.photos:
        raise InputError(f"There are no photos in {tree.root}. Give the folder that holds them.")
    return tree


def _choose_layout(root: Path, tree: Tree) -> tuple[str, list[Entry]]:
    if root.is_file():
        return "a label table", table.read(tree, [root], guess=True)
    masked = masks.take_out(tree)
    by_folder = folders.read(tree)
    if names := plantnet.name_file(tree):
        return "Pl@ntNet's species folders", plantnet.with_names(by_folder, names)
    has_class_folders = len(_classes(by_folder)) > 1
    for layout, entries in _label_files(tree, guess=not has_class_folders and not masked):
        if _classes(entries) and (not has_class_folders or _overrules(entries, by_folder, layout)):
            return layout, entries
    if masked and not has_class_folders:
        return "masks", masks.read(tree.root, masked)
    folders.refuse_nested_classes(tree)
    return "class folders", by_folder


def _label_files(tree: Tree, guess: bool) -> Iterator[tuple[str, list[Entry]]]:
    yield "COCO boxes", coco.read(tree)
    yield "YOLO boxes", yolo.read(tree)
    yield "Pascal VOC boxes", voc.read(tree)
    yield "a label table", table.read(tree, table.label_tables(tree), guess=guess)


def _overrules(entries: list[Entry], by_folder: list[Entry], layout: str) -> bool:
    """Whether label files, rather than the folders that their photos lie in, give the classes."""
    folder_of = {entry.path: entry.classes[0] for entry in by_folder if entry.classes}
    shared = [entry for entry in entries if entry.classes and entry.path in folder_of]
    if _classes(shared) & _classes(by_folder):
        classes_of: dict[Path, set[str]] = defaultdict(set)
        for entry in shared:
            classes_of[entry.path] |= _classes([entry])
        for path, classes in classes_of.items():
            if classes and folded(folder_of[path]) not in classes:
                raise InputError(
                    f"{path} is '{folder_of[path]}' by its folder but '{min(classes)}' by {layout}. "
                    "Make them agree, move the label files out, or give the CSV instead of the folder."
                )
    # Label files for a few of the photos are more likely a sample or a model's output.
    return 2 * len({entry.path for entry in shared}) >= len(folder_of)


def _classes(entries: list[Entry]) -> set[str]:
    return {folded(name) for entry in entries for name in entry.classes} - _NO_LABEL


def _assemble(root: Path, layout: str, tree: Tree, entries: list[Entry]) -> Dataset:
    listed = _listed_splits(tree)
    mentioned = {entry.path for entry in entries}
    said: dict[tuple[Path, Split | None], list[Entry]] = defaultdict(list)
    for entry in [*entries, *(Entry(path, ()) for path in tree.photos if path not in mentioned)]:
        said[entry.path, entry.split or tree.folder_split(entry.path) or listed.get(entry.path)].append(entry)

    spelling = _spellings(entries)
    on_disk = set(tree.photos)
    dataset = Dataset(root, [], layout)
    for (path, split), group in sorted(said.items(), key=lambda item: (item[0][0].parts, item[0][1] or "")):
        classes = [spelling[name] for name in _classes(group)]
        boxes = [box for entry in group for box in entry.boxes]
        named = [box for box in boxes if folded(box.label) not in _NO_LABEL]
        named = [replace(box, label=spelling[folded(box.label)]) for box in named]
        inspected = any(entry.inspected for entry in group) and len(named) == len(boxes)
        photo = Photo(path, "", split, tuple(named), inspected=inspected).showing(classes)
        if path not in on_disk and not path.is_file():
            dataset.missing.append(path)
        elif len(classes) == 1:
            dataset.photos.append(photo)
        else:
            (dataset.mixed if classes else dataset.unlabelled).append(photo)
    return dataset


def _spellings(entries: list[Entry]) -> dict[str, str]:
    """`Rust` and `rust` are one class, under its commonest spelling."""
    uses = Counter(plain(name) for entry in entries for name in entry.classes)
    return {folded(name): name for name in sorted(uses, key=lambda name: (uses[name], name))}


def _listed_splits(tree: Tree) -> dict[Path, Split]:
    """Pascal VOC and Darknet keep a split as a list of photos, such as `val.txt`."""
    return {
        found[0]: split
        for file in tree.files(".txt")
        if (split := split_named(file.stem))
        for line in read_text(file).splitlines()
        # Caffe's lists end each line with the class number.
        if len(found := tree.matches(line) or tree.matches(line.strip().rpartition(" ")[0])) == 1
    }
