from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import percent

PLANTS = {
    "diseased": "One diseased leaf",
    "diseased among healthy": "The same, among five healthy ones",
    "healthy": "One healthy leaf",
    "six healthy": "Six healthy leaves",
}
ANSWERS = {
    "sure_healthy": "Sure: healthy",
    "sure_of_its_disease": "Sure: its disease",
    "sure_of_another": "Sure: another disease",
}


def answers(figures: Figures) -> Rows:
    yield "Photos of the plant", *ANSWERS.values()
    for name, title in PLANTS.items():
        row = figures["bundled"][name]
        yield title, *(percent(row[answer] / row["count"]) for answer in ANSWERS)


BENCHMARK = Benchmark(
    "The answer for several photos of one plant, with the bundled model",
    data=["plantvillage", "not-a-leaf"],
    tables=[answers],
)
