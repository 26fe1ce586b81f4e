from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import millions, paired_change, percent

# Each row's last cell is the paper's own accuracy.
REM_STEPS = {
    "shufflenet": ("ShuffleNetV2 1.0", "92.84%"),
    "tuned": ("With tuned depth and width", "93.32%"),
    "residual": ("With residual units too", "94.99%"),
    "edca": ("With EDCA too", "95.88%"),
    "rem": ("With MSFEM and MDFEM too", "96.72%"),
}


def rem_steps(figures: Figures) -> Rows:
    yield "Network", "Parameters", "MACs", "Seed 0", "Change, in points", "Seed 1", "The paper's"
    for step, (title, papers) in REM_STEPS.items():
        run, again = figures[f"orchard-{step}"], figures.get(f"orchard-{step}-seed-1")
        costs = f"{run['parameters']:,}", millions(run["macs"])
        yield title, *costs, *_scores(run), percent(again["accuracy"]) if again else "", papers


def msnet_gain(figures: Figures) -> Rows:
    yield "PlantVillage", "The backbone", "MS-Net", "Change, in points"
    yield "Ours", percent(figures["backbone"]["accuracy"]), *_scores(figures["msnet"])
    yield "The paper's", "99.65%", "99.80%", "+0.15"


def _scores(run: Figures) -> tuple[str, str]:
    return percent(run["accuracy"]), paired_change(run["change"]) if "change" in run else ""


BENCHMARK = Benchmark(
    "MS-Net and REM-ShuffleNetV2, beside their papers; about an hour",
    data=["plantvillage", "orchard/classes"],
    tables=[rem_steps, msnet_gain],
)
