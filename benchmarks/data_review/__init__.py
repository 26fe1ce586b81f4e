from benchmarks.runner.benchmark import Benchmark, Figures, Rows


def flips(figures: Figures) -> Rows:
    runs = figures["ibean"]["runs"]
    yield "Labels flipped", "Found, with each seed"
    yield runs[0]["flipped"], ", ".join(str(run["found"]) for run in runs)


BENCHMARK = Benchmark(
    "How early `data review` shows wrong labels, and how quick its page is",
    data=["ibean/train"],
    tools=["`chromium`"],
    tables=[flips],
)
