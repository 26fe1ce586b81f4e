"""A copy of android_demo/ with a model, a name and an id of its own."""

import json
import re
import shutil
import unicodedata
from dataclasses import asdict, dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from leafmobile.bench.candidate import Candidate
from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file

_IN_WHEEL = Path(__file__).parent / "android_demo"
TEMPLATE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "android_demo"
MAIN = Path("app", "src", "main")
_LEFT_BY_ANDROID_STUDIO = shutil.ignore_patterns(".gradle", ".idea", "build", "local.properties")


@dataclass(frozen=True)
class Brand:
    name: str
    app_id: str

    def __post_init__(self) -> None:
        if not self.name.strip() or any(map(_is_not_text, self.name)):
            raise InputError(f"{self.name!r} cannot be an app's name. Give --name one line of text.")
        if not re.fullmatch(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", self.app_id, re.ASCII):
            raise InputError(
                f"{self.app_id!r} cannot be an app's id. Give --id something like org.example.beans: words "
                "of ASCII letters, digits and underscores, each starting with a letter, joined by dots."
            )


def write_project(folder: Path, model: Path, brand: Brand, runtime_alignment: int) -> None:
    """`model` is an exported .tflite. The app refuses to load its runtime on pages above the alignment."""
    shutil.copytree(TEMPLATE, folder, ignore=_LEFT_BY_ANDROID_STUDIO, copy_function=shutil.copyfile)
    write_file(folder / "gradle.properties", f"appId={brand.app_id}\n")
    write_file(folder / MAIN / "res" / "values" / "build.xml", _values(brand.name, runtime_alignment))
    candidate = Candidate.open(model.name, model, scratch=folder)
    assets = folder / MAIN / "assets"
    write_file(assets / "model.tflite", model.read_bytes())
    write_file(assets / "card.json", candidate.card.to_json())
    write_file(assets / "bench.json", json.dumps(asdict(candidate.result("android"))))


def _is_not_text(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff"


def _values(name: str, runtime_alignment: int) -> str:
    # In quotes, Android takes apostrophes, a leading @ or ? and runs of spaces as they are.
    quoted = '"' + escape(name, {"\\": "\\\\", '"': '\\"'}) + '"'
    return f"""\
<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name" formatted="false" translatable="false">{quoted}</string>
    <integer name="runtime_alignment">{runtime_alignment}</integer>
</resources>
"""
