from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import millions, paired_change, with_interval


def _right(figures: Figures) -> str:
    return with_interval(figures["accuracy"], figures["interval"])


def students(figures: Figures) -> Rows:
    yield "Model", "Right", "Points against the float teacher", "A55 instructions"
    for name, case in figures.items():
        yield f"**{name}**, float", _right(case["float"]), "", ""
        [winner] = (each for each in case["students"] if each["won"])
        files = {"LiteRT's int8": case["vendor"], f"Student: {winner['name']}": winner}
        for model, file in files.items():
            yield model, _right(file), paired_change(file["change"]), millions(file["instructions"])


BENCHMARK = Benchmark(
    "How cheap a student of a fine-tuned network can be",
    data=["orchard/classes", "orchard/unlabelled"],
    tools=["`make vendors`", "`leafmobile phone setup`"],
    tables=[students],
)
