from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import millions, paired_change, percent


def students(figures: Figures) -> Rows:
    yield "Model", "Right", "Points against the float teacher", "A55 instructions"
    for name, case in figures.items():
        yield f"**{name}**, float", percent(case["float"]["accuracy"]), "", ""
        [winner] = (each for each in case["students"] if each["won"])
        files = {"LiteRT's int8": case["vendor"], f"Student: {winner['name']}": winner}
        for model, file in files.items():
            yield (
                model,
                percent(file["accuracy"]),
                paired_change(file["change"]),
                millions(file["instructions"]),
            )


BENCHMARK = Benchmark(
    "How cheap a student of a fine-tuned network can be",
    data=["orchard/classes", "orchard/unlabelled"],
    tools=["`make vendors`", "`leafmobile phone setup`"],
    tables=[students],
)
