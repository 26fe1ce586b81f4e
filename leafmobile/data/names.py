"""What the name of a class, a folder or a column stands for, by the words in `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Collection
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files

from leafmobile.util.text import folded, plain

# `1,000` and `1.000` may be a thousand.
_NUMBER = re.compile(r"(\d+)(?:[.,](?!000$)0+)?(?:[eE]\+00)?")
# A hyphen between two words. With a space on one side only, as in `level -1` or `maize -N`, it is a sign.
_HYPHEN = re.compile(r" -+ |(?<=[^ -(*-/:-@])-(?:-+(?=[^\W\d]))?(?=[^ -])")
# A spreadsheet's error, in any language, or "no data" as Spanish, French and Portuguese abbreviate it.
_NO_VALUE = re.compile(r"#[¡¿]?[\w/]+[!?]|#\w/\w|#nv|[ns]/[di]")
_WHOLE_DATE = re.compile(r"(?<!\d)((19|20)\d\d([-_.]\d\d?){1,2}|\d\d?[-_.]\d\d?[-_.]\d{2,4}|20\d{6})(?!\d)")
_DATE = re.compile(
    r"^(19|20)\d\d$|(?<!\d)((19|20)\d\d([-_. ]\d\d?(?!\d)|[01]\d[0-3]\d)|\d\d?[-_.]\d\d?[-_.]\d\d)"
)
_SEPARATORS = re.compile(r"[\s\d!-/:-@\[-`{-~\u200b]+")
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_SIGN = re.compile("[!?%<>=~+]|(^| )-[^ ]")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
# Readers ask about the same few names once for each photo.
_remembered = lru_cache(maxsize=2**14)


@_remembered
def spelling_of(name: str) -> str:
    """A class's name without stray spaces, and without the `.0` that spreadsheets add to a number."""
    name = plain(name)
    return number[1] if (number := _NUMBER.fullmatch(name)) else name


@_remembered
def class_key(name: str) -> str:
    """The same for names that differ only in case, separators or Unicode form. Empty for no class."""
    name = folded(spelling_of(unicodedata.normalize("NFKC", name).replace("\u200b", "").replace("_", " ")))
    if not name.strip("-\N{EN DASH}\N{EM DASH}?¿./ ") or _means_no_label(name):
        return ""
    return str(Decimal(name)) if name.isdecimal() else _HYPHEN.sub(" ", unicodedata.normalize("NFC", name))


def twin_key(name: str) -> str:
    """The same for names that may be one class: they also differ in accents, spaces or a sign."""
    name = re.sub(r"(?<=\d)[.,]0+$", "", _unaccented(label_key(_in_usual_form(name))).removesuffix("."))
    return re.sub(r"(?<!\d) | (?!\d)", "", re.sub("(?<=.)[ -]+(?=.)", " ", name))


def label_key(label: str) -> str:
    """As `class_key`, for a model's label, which is a class whatever it is called."""
    return class_key(label) or folded(label)


@_remembered
def is_healthy(name: str) -> bool:
    """Whether all of it says so, less a crop and a number. Any other word or sign may deny it."""
    *crop, disease = re.split("__|:", name := _in_usual_form(name))
    readings = [name] if "".join(_words(" ".join(crop))) in _listed("qualifiers") else [name, disease]
    return not _SIGN.search(name) and any(
        _health_phrase().fullmatch("".join(_words(each))) for each in readings
    )


def healthy_among(names: Collection[str]) -> list[str]:
    """As `is_healthy`, but a crop on no list is known by the other names, as from `Jackfruit rust`."""
    plain_ones = [_beside_health(name) for name in names if is_healthy(name)]

    def has_unlisted_crop(name: str) -> bool:
        if not mentions(name, "healthy") or _SIGN.search(_in_usual_form(name)):
            return False
        crop = _beside_health(name)
        # Beside a plain `healthy`, a further word sets a class apart from it.
        if any(each < crop for each in plain_ones) or crop & (_listed("qualifiers") | _listed("disease")):
            return False
        others = [each for each in names if crop < _beside_health(each) and not mentions(each, "healthy")]
        return any(map(names_health, others)) or 0 < len(others) == len(names) - 1

    return [name for name in names if is_healthy(name) or has_unlisted_crop(name)]


def mentions(name: str, topic: str) -> bool:
    """Whether it has a word that the vocabulary lists under `topic`."""
    listed = _listed(topic)
    return any(
        word in listed or (_UNSPACED_SCRIPT.search(word) and any(part in word for part in listed))
        for word in _words(name)
    )


@_remembered
def names_health(name: str) -> bool:
    """Whether it names a disease, or the lack of one."""
    return not is_crop(name) and (mentions(name, "healthy") or mentions(name, "disease"))


def about_health(names: Collection[str]) -> bool:
    """Whether these distinct names look like the classes of a plant-disease model."""
    if any(mentions(name, "healthy") and len(_words(name)) <= 3 for name in names):
        return True
    return bool(names) and 3 * sum(map(names_health, names)) >= len(names)


@_remembered
def is_crop(name: str) -> bool:
    words = [word for word in _words(name) if word not in _listed("leaf")]
    return bool(words) and all(map(_is_crop_word, words)) and not re.search(r"\d{3}\S", name)


def are_crops(names: Collection[str]) -> bool:
    return bool(names) and 2 * sum(map(is_crop, names)) >= len(names)


def crop_and_disease(crop: str, disease: str) -> str:
    """`crop: disease`, unless the disease's name has a crop in front already."""
    has_crop = ":" in disease or "__" in disease or f"{class_key(disease)} ".startswith(f"{class_key(crop)} ")
    if has_crop or not class_key(crop) or not class_key(disease):
        return disease
    return f"{plain(crop)}: {spelling_of(disease)}"


def named_as_in(classes: Collection[str], label: str, folders: Collection[str]) -> str:
    """`label` with or without the crop that one of a photo's `folders` names, as `classes` have theirs.

    The same photo is `healthy` in the folder `tomato`, and `tomato: healthy` in the folder above it.
    """
    here = set(map(class_key, folders))
    crops = [name.partition(": ")[0] for name in classes if ": " in name]
    crop, _, disease = label.partition(": ")
    if disease and not crops and class_key(crop) in here:
        return disease
    return crop_and_disease(next((crop for crop in crops if class_key(crop) in here), ""), label)


@_remembered
def without_date(name: str) -> str:
    """`Roya` for `Roya 2026-03-12`. A name that is all dates and numbers stays whole."""
    rest, dates = _WHOLE_DATE.subn("", name)
    rest = rest.replace("()", "").strip(" _-")
    return rest if dates and rest and not re.search(r"\d", rest) else name


@_remembered
def is_batch(name: str) -> bool:
    """Whether it tells when or where photos were taken, as `2026-03`, `day 2` and `farm_north` do."""
    if names_health(name) or is_crop(name):
        return False
    words = [word for word in _words(name) if len(word) > 1]
    occasions = _listed("occasion") | (_listed("counted") if re.search(r"\d", name) else frozenset())
    named = bool(words) and (words[0] in _listed("place") or occasions.issuperset(words))
    return named or bool(_DATE.search(name))


@_remembered
def is_heading(heading: str, *kinds: str) -> bool:
    """Whether it is listed under one of those kinds in the vocabulary's `headings`."""
    return any("".join(_words(heading)) in _listed("headings", kind) for kind in kinds)


def _means_no_label(name: str) -> bool:
    words = re.sub("(photo|image|pic|picture|foto)s?$", "", "".join(_words(name)))
    return words in _listed("no_label") or bool(_NO_VALUE.fullmatch(name.removesuffix(".")))


def _in_usual_form(name: str) -> str:
    """Word processors make dashes of hyphens, and East Asian keyboards type wide signs."""
    return _DASHES.sub("-", unicodedata.normalize("NFKC", name))


@_remembered
def _beside_health(name: str) -> frozenset[str]:
    return frozenset(_words(_in_usual_form(name))) - _listed("healthy") - _listed("leaf")


def _is_crop_word(word: str) -> bool:
    return not _listed("crops").isdisjoint([word, word.removesuffix("s"), word.removesuffix("es")])


@cache
def _health_phrase() -> re.Pattern[str]:
    """For a name without its spaces, since Chinese and Thai have none."""
    crops = "|".join(_listed("crops") | _listed("leaf") - _listed("disease") - {"diseases"})
    healthy = "|".join(_listed("healthy") | _listed("normal"))
    return re.compile(f"(({crops})(e?s)?)*({healthy})(({crops})(e?s)?)*")


def _words(name: str) -> list[str]:
    """In lower case and without accents or numbers. `LeafRust` is two words."""
    return list(filter(None, _SEPARATORS.split(_unaccented(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))))


def _unaccented(text: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")


@cache
def _listed(*keys: str) -> frozenset[str]:
    entry = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))
    *tables, key = keys
    for table in tables:
        entry = entry[table]
    return frozenset(_unaccented(entry[key]).split())
