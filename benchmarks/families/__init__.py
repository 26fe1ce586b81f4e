from benchmarks.runner.benchmark import Benchmark

BENCHMARK = Benchmark(
    "Twenty families of networks through `import`, and out to every format",
    data=["orchard/classes/train", "ibean/train", "small-sets/chilli/train"],
)
