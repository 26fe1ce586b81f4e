"""The manual's examples run as printed, and its links lead somewhere.

Each block of code runs in a folder of its own, which holds the files that it names and does not make itself.
Only training is altered: it is short and small, downloads nothing, and prepares int8 only for an export.
"""

import glob
import json
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import torch
import typer
from markdown_it import MarkdownIt

import leafmobile
from harness.jvm import missing_tool
from harness.leaves import SPOT_COLOURS, TINY_TRAINING, draw_leaf, write_class_folders
from leafmobile.bench.phone import is_set_up
from leafmobile.cli import app
from leafmobile.training import job, request
from tests.detection.spotted import write_yolo
from tests.detection.tiny_yolo import HEIGHT, WIDTH, trained_yolo
from tests.importing.modules import IMAGENET_TRANSFORM, LABELS, trained_in_pytorch
from tests.segmented import ByColour, write_masks

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TESTED_ELSEWHERE = "using-the-file.md"

ONLY_PARSED = {
    "leafmobile search": "it would run until its time limit; tests/searching runs it",
    "torchrun --nnodes": "it takes several machines",
    "torchrun --nproc-per-node": "its processes would train unshrunk; test_distributed.py runs them",
}
TOML_USES = {
    "benchmarking.md": ("budget.toml", "leafmobile check budget.toml"),
    "data.md": ("map.toml", "leafmobile train plantdoc ibean --class-map map.toml"),
    "guide.md": ("beans.toml", "leafmobile android --guide beans.toml --project studio"),
    "training.md": ("leaves.toml", "leafmobile train --config leaves.toml"),
}
"""For each page's TOML example: the file to save it as, and a command that reads it."""
DEAR = re.compile(
    r"leafmobile (demo|models|bench|android(?!.*--project))|--arch[\s\S]*export"
    r"|phone:|run_on_phone|instructions_a"
)
"""What takes too long for `make test`."""


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    @property
    def script(self):
        return TOML_USES[self.page.name][1] if self.language == "toml" else self.text

    @property
    def commands(self):
        """Each line that calls leafmobile, with its arguments."""
        lines = [] if self.language == "python" else self.script.replace("\\\n", " ").splitlines()
        split = ((line, shlex.split(line, comments=True)) for line in lines)
        return [(line, words[words.index("leafmobile") + 1 :]) for line, words in split if _calls(words)]

    @property
    def runnable(self):
        return [words for line, words in self.commands if not line.startswith(tuple(ONLY_PARSED))]

    @property
    def marks(self):
        return [pytest.mark.exhaustive] if DEAR.search(self.text) else []


def _calls(words):
    return words[:1] == ["leafmobile"] or (words[:1] == ["torchrun"] and "leafmobile" in words)


BLOCKS = [
    Block(page, token.map[0] + 1, token.info, token.content)
    for page in PAGES
    for token in tokens(page)
    if token.type == "fence" and token.info in ("sh", "toml", "python") and page.name != TESTED_ELSEWHERE
]


class Belongings:
    """What the manual takes its reader to have."""

    def __init__(self, fixture):
        self._fixture = fixture
        spots, rust = SPOT_COLOURS, SPOT_COLOURS["rust"]
        plantdoc = ["Tomato leaf", "Soyabean leaf", "Soybean leaf", "Potato leaf", "background"]
        self._makers = {
            "photos": lambda path: shutil.copytree(fixture("leaf_data"), path),
            "held-out": lambda path: shutil.copytree(fixture("leaf_data") / "test", path),
            "lab": lambda path: write_class_folders(path, 8, 3000),
            "field": lambda path: write_class_folders(path, 8, 4000),
            "plantdoc": lambda path: write_class_folders(path, 8, 5000, dict.fromkeys(plantdoc, rust)),
            "ibean": lambda path: write_class_folders(path, 8, 6000, {"healthy": None, "bean_rust": rust}),
            "masked": lambda path: write_masks(path, {"train": 8, "val": 8}),
            "unet.pt2": lambda path: torch.export.save(
                torch.export.export(ByColour(), (torch.zeros(1, 3, 64, 64),)), path
            ),
            "plantnet_300K": self._species,
            "logo.png": lambda path: draw_leaf(1, rust).save(path),
            "classes.toml": lambda path: path.write_text('blight = "late blight"'),
            "exports/leaves-int8.tflite": self._exported,
            "model.pt2": lambda path: torch.export.save(
                torch.export.export(self.module(), (torch.zeros(1, 3, 64, 64),)), path
            ),
            "model.onnx": lambda path: torch.onnx.export(
                self.module(), (torch.zeros(1, 3, 64, 64),), path, dynamo=False
            ),
            "best.onnx": lambda path: torch.onnx.export(
                trained_yolo(), (torch.zeros(1, 3, HEIGHT, WIDTH),), path, dynamo=False
            ),
            "boxed": lambda path: write_yolo(path, {"train": 12, "val": 12, "test": 4}),
            "labels.txt": lambda path: path.write_text("\n".join(LABELS)),
            "model.tflite": self._exported,
            "runs/leaves/leaves-int8.tflite": self._exported,
            "runs/leaves/*.tflite": lambda path: self._exported(path.with_name("leaves-int8.tflite")),
        }
        for seed, name in enumerate(["photo.jpg", "top.jpg", "underside.jpg"], start=7000):
            self._makers[name] = lambda path, seed=seed: draw_leaf(seed, spots["rust"]).save(path)

    def provide(self, text, folder):
        named = set(re.findall(r"[\w*./-]+", text))
        made = set(re.findall(r"train\b.*out[ =]\"?([\w/-]+)", text))
        made.add("runs/mine")  # by `import`
        for run in {found for name in named for found in re.findall(r"^runs/[\w-]+", name)} - made:
            shutil.copytree(self._fixture("trained_run").path, folder / run)
        given = {name.rstrip("/") for name in named if str(Path(name).parent) not in made}
        for name in given & self._makers.keys():
            (folder / name).parent.mkdir(exist_ok=True)
            self._makers[name](folder / name)

    def module(self):
        return trained_in_pytorch(self._fixture("leaf_data"), IMAGENET_TRANSFORM)

    def _exported(self, path):
        out = self._fixture("tmp_path_factory").mktemp("exported")
        [file] = leafmobile.export(self._fixture("trained_run").path, target="tflite", out=out)
        file.path.rename(path)

    def _species(self, path):
        species = dict(zip(["11", "12", "13"], SPOT_COLOURS.values(), strict=True))
        write_class_folders(path / "images" / "train", 8, 8000, species)
        names = {number: f"Folium no. {number}" for number in species}
        (path / "plantnet300K_species_id_2_name.json").write_text(json.dumps(names))


def shrink_training(monkeypatch, script):
    def make_plan(choices):
        if "export" in script and "arch" not in choices:
            # Without its ImageNet weights, the default network is too unsteady for int8 after a few steps.
            return request.make_plan({**choices, **TINY_TRAINING})
        plan = request.make_plan(choices)
        # A model has to have learnt the drawn leaves before the gate lets it out.
        smaller = (
            {"size": 64, "epochs": 12} if "export" in script else {"size": 32, "epochs": 1, "int8": False}
        )
        return plan.model_copy(update=smaller | ({"init": "none"} if plan.init == "imagenet" else {}))

    monkeypatch.setattr(job, "make_plan", make_plan)


def require_tools(text):
    if re.search(r"phone:|phone setup|run_on_phone|instructions_a", text) and not is_set_up():
        pytest.skip("missing tool: the emulated phones (run: leafmobile phone setup)")
    if re.search(r"leafmobile android(?!.*--project)|build_android", text) and (tool := missing_tool()):
        pytest.skip(f"missing tool: {tool}")


@pytest.mark.parametrize(
    "block",
    [pytest.param(each, marks=each.marks) for each in BLOCKS if each.runnable or each.language == "python"],
    ids=str,
)
def test_an_example_runs(block, command, monkeypatch, request, tmp_path):
    text = f"{block.text}\n{block.script}"
    for other in BLOCKS:
        if other.language == "toml" and other.page == block.page and TOML_USES[other.page.name][0] in text:
            (tmp_path / TOML_USES[other.page.name][0]).write_text(other.text, encoding="utf-8")
            text += other.text
    require_tools(text)
    belongings = Belongings(request.getfixturevalue)
    belongings.provide(text, tmp_path)
    shrink_training(monkeypatch, block.script)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user data"))  # where the app's key is made
    monkeypatch.chdir(tmp_path)

    if block.language == "python":
        exec(
            compile(block.text, str(block), "exec"),
            {"model": belongings.module()} if "import_model" in text else {},
        )
    for words in block.runnable:
        result = command(*(name for word in words for name in glob.glob(word) or [word]))  # noqa: PTH207
        assert result.returncode == 0, f"{shlex.join(words)}\n{result.stdout}{result.stderr}"


@pytest.mark.parametrize("block", [block for block in BLOCKS if block.commands], ids=str)
def test_the_command_line_takes_each_command(block):
    for _, words in block.commands:
        command = typer.main.get_command(app)
        while words and words[0] in getattr(command, "commands", {}):
            command, words = command.commands[words[0]], words[1:]

        assert not hasattr(command, "commands") or words[0].startswith("--"), f"no command {words[0]}"
        command.make_context("leafmobile", words)


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    headings = (parsed[at + 1] for at, token in enumerate(parsed) if token.type == "heading_open")
    titles = ("".join(part.content for part in heading.children) for heading in headings)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_relative_link_leads_somewhere(page):
    parts = (part for token in tokens(page) for part in token.children or [])
    links = [urlsplit(link) for part in parts if (link := part.attrGet("href") or part.attrGet("src"))]
    ends = {link: page.parent / unquote(link.path or page.name) for link in links if not link.scheme}

    assert not [
        link.geturl()
        for link, file in ends.items()
        if not file.exists() or (link.fragment and unquote(link.fragment) not in anchors(file))
    ]
