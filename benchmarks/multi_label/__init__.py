from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import percent

SHARES = {
    "macro_f1": "Macro F1",
    "accuracy": "Exactly right",
    "both_found": "Both of two diseases found",
    "sure_share": "Sure",
    "sure_accuracy": "Right when sure",
}


def scores(figures: Figures) -> Rows:
    yield "Form", *SHARES.values()
    for form, title in {"float": "Float run", "int8": "int8 `.tflite`"}.items():
        yield title, *(percent(figures["default"][form][share]) for share in SHARES)


BENCHMARK = Benchmark(
    "`train --task multi-label` on apple leaves with up to two diseases, in float and in int8",
    data=["orchard/classes", "orchard/two-diseases"],
    tables=[scores],
)
