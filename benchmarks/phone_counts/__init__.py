from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import millions

RUNTIMES = {"tflite": "LiteRT", "onnx": "ONNX Runtime", "executorch": "ExecuTorch"}
CORES = ("a53", "a55", "a76")


def counts(figures: Figures) -> Rows:
    yield "Runtime", "Precision", *map(str.upper, CORES)
    for file, cores in figures.items():
        target, precision = file.split("-")
        yield RUNTIMES[target], precision, *(_cost(cores[core]) for core in CORES)


def _cost(run: Figures) -> str:
    """The estimate is stored as `bench` prints it: "about 36.3 ms (26.8 to 61.7)"."""
    return f"{millions(run['instructions'])} ({run['milliseconds'].split()[1]})"


BENCHMARK = Benchmark(
    "MS-Net's instructions in each runtime, on each emulated core",
    data=["small-sets/strawberry"],
    tools=["`leafmobile phone setup`"],
    tables=[counts],
)
