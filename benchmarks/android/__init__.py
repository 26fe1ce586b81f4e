from collections.abc import Iterator

from benchmarks.runner.benchmark import Benchmark, Figures, Rows

AGREEMENT = 'Same label and "sure"', "Largest change in a probability"
HALVED = "50-megapixels"


def by_size(figures: Figures) -> Iterator[tuple[str, Figures]]:
    """The counts' sums and the largest of each other figure, apart for the photos that the apps halve."""
    kinds = figures["bundled"]["by_kind"]
    whole = [row for kind, row in kinds.items() if kind != HALVED]
    joined = {key: (max if key.startswith("largest") else sum)(row[key] for row in whole) for key in whole[0]}
    yield "Up to 12 megapixels", joined
    yield "50 megapixels", kinds[HALVED]


def agreement(row: Figures) -> tuple[str, str]:
    return f"{row['same_label_and_sure']} of {row['photos']}", f"{row['largest_probability_difference']:.5f}"


def parity(figures: Figures) -> Rows:
    yield "Photos", *AGREEMENT, "Decoder's peak memory"
    for title, row in by_size(figures):
        yield title, *agreement(row), f"{row['largest_decoder_memory_bytes'] / 1e6:.0f} MB"


BENCHMARK = Benchmark(
    "How often the Android app answers as `predict` does",
    data=["plantvillage/val", "plantdoc", "ibean/val", "not-a-leaf"],
    tools=["`make test-tools`"],
    tables=[parity],
)
