from benchmarks.runner.benchmark import Benchmark

BENCHMARK = Benchmark("Photos a second of our training loop and of timm's, on the best device at hand")
