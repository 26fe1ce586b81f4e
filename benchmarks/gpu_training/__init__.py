from benchmarks.runner.benchmark import Benchmark, Figures, Rows


def rates(figures: Figures) -> Rows:
    [case] = figures.values()
    yield "Photos a second", "In the first epoch", "In later ones"
    for loop, rate in case["photos_per_second"].items():
        yield loop, f"{rate['first_epoch']:,.0f}", f"{rate['later_epochs']:,.0f}"


BENCHMARK = Benchmark(
    "Photos a second of our training loop and of timm's, on the best device at hand", tables=[rates]
)
