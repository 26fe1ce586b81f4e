from benchmarks.runner.benchmark import Benchmark

BENCHMARK = Benchmark("What `search` finds within two limits on size", data=["ibean"])
