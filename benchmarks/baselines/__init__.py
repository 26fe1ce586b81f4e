from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import millions
from leafmobile.models import BASELINES


def costs(figures: Figures) -> Rows:
    yield "`--arch`", "Parameters", "MACs"
    for name in BASELINES:
        cost = figures["costs"][name]
        yield f"`{name}`", millions(cost["parameters"]), millions(cost["macs"])


BENCHMARK = Benchmark("Parameters and MACs of each architecture", tables=[costs])
