from benchmarks.runner.benchmark import Benchmark, Figures, Rows


def latency(figures: Figures) -> Rows:
    yield "`--arch`", "Size", "One photo, ms", "As a CUDA graph, ms", "Photos a second"
    for name, precisions in figures["networks"].items():
        row = precisions["fp16"]
        times = (f"{row[key]:.2f}" for key in ("latency_ms", "cuda_graph_latency_ms"))
        yield f"`{name}`", row["input_size"], *times, f"{max(row['photos_per_second'].values()):,.0f}"


BENCHMARK = Benchmark("Latency and throughput on a desktop GPU", tools=["an NVIDIA GPU"], tables=[latency])
