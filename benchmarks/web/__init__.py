from benchmarks import android
from benchmarks.runner.benchmark import Benchmark, Figures, Rows


def parity(figures: Figures) -> Rows:
    yield "Photos", *android.AGREEMENT
    for title, row in android.by_size(figures):
        yield title, *android.agreement(row)


BENCHMARK = Benchmark(
    "How often the web app answers as `predict` does, and how long it takes",
    data=android.BENCHMARK.data,
    tools=["`chromium`"],
    tables=[parity],
)
