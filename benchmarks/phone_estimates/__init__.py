from benchmarks.runner.benchmark import Benchmark, Figures, Rows


def estimates(figures: Figures) -> Rows:
    yield "Device", "Core", "Published time over our estimate"
    for device in figures["devices"]:
        ratios = [time["published_ms"] / time["estimated_ms"] for time in device["times"]]
        yield (
            device["device"] + (", in fp16" if device["precision"] == "fp16" else ""),
            device["core"]["name"].removeprefix("Cortex-"),
            f"{min(ratios):.2f} to {max(ratios):.2f}",
        )


BENCHMARK = Benchmark(
    "The emulator's milliseconds against published phone times",
    tools=["`leafmobile phone setup`"],
    tables=[estimates],
)
