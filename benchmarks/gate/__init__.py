from benchmarks.runner.benchmark import Benchmark

BENCHMARK = Benchmark(
    "How well the gate tells good int8 files from bad ones on 75 photos",
    data=["orchard/classes"],
)
