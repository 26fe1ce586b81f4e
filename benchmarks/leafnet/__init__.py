from statistics import fmean

from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import percent

SETS = {
    "orchard": "Apple orchard, the mean of three seeds",
    "ibean": "iBean",
    **{name: name.capitalize() for name in ("chilli", "banana", "strawberry", "citrus", "rice")},
}
COLUMNS = {
    "Test photos": ("count", "{:,.0f}".format),
    "Right": ("right", percent),
    "Sure": ("sure", percent),
    "Sure and wrong": ("sure_and_wrong", percent),
}
RARE = {
    "bean_rust": "Bean rust",
    "angular_leafspot": "Strawberry angular leaf spot",
    "canker": "Citrus canker",
}


def accuracy(figures: Figures) -> Rows:
    yield "Photos", *COLUMNS
    for name, title in SETS.items():
        seeds = [row for case, row in figures.items() if case.startswith(name)]
        yield title, *(cell(fmean(row[key] for row in seeds)) for key, cell in COLUMNS.values())


def rare_classes(figures: Figures) -> Rows:
    yield "Class", "Its test photos", "Named", "Sure and wrong"
    for label, title in RARE.items():
        row = figures[f"rare-{label}"]
        yield title, row["count"], percent(row["right"]), percent(row["sure_and_wrong"])


BENCHMARK = Benchmark(
    "What `train` and `export` give with default settings, on seven data sets and for rare classes",
    data=["orchard/classes", "ibean", "small-sets"],
    tools=["`leafmobile phone setup`"],
    tables=[accuracy, rare_classes],
)
