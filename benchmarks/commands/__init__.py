from benchmarks.runner.benchmark import Benchmark

BENCHMARK = Benchmark(
    "The CPU time, peak memory and longest silence of every command, on 500 photos and on ten times as many",
    data=["plantvillage"],
    tools=["`leafmobile phone setup`", "the Android tools"],
)
