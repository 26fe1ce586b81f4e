from benchmarks import android
from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import megabytes


def parity(figures: Figures) -> Rows:
    yield "Photos", *android.AGREEMENT
    for title, row in android.by_size(figures):
        yield title, *android.agreement(row)


def download(figures: Figures) -> Rows:
    bundled = figures["bundled"]
    yield "The bundled model", "A first visit, with it"
    yield megabytes(bundled["model"]["bytes"]), megabytes(bundled["first_visit_bytes"])


BENCHMARK = Benchmark(
    "How often the web app answers as `predict` does, and how long it takes",
    data=android.BENCHMARK.data,
    tools=["`chromium`"],
    tables=[parity, download],
)
