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
    yield "Network", "Parameters", "MACs", "Test", "Change, in points", "The paper's"
    for step, (title, papers) in REM_STEPS.items():
        run = figures[f"orchard-{step}"]
        yield title, f"{run['parameters']:,}", millions(run["macs"]), *_scores(run), papers


def rem_gain(figures: Figures) -> Rows:
    yield "Run", "ShuffleNetV2 1.0", "REM-ShuffleNetV2", "Change, in points"
    for title, suffix in {"Seed 0": "", "Seed 1": "-seed-1"}.items():
        before, after = (figures[f"orchard-{step}{suffix}"] for step in ("shufflenet", "rem"))
        yield title, percent(before["accuracy"]), *_scores(after)
    yield "The paper's", REM_STEPS["shufflenet"][1], REM_STEPS["rem"][1], "+3.9"


def msnet_gain(figures: Figures) -> Rows:
    yield "PlantVillage", "The backbone", "MS-Net", "Change, in points"
    yield "Ours", percent(figures["backbone"]["accuracy"]), *_scores(figures["msnet"])
    yield "The paper's", "99.65%", "99.80%", "+0.15"


def _scores(run: Figures) -> tuple[str, str]:
    return percent(run["accuracy"]), paired_change(run["change"]) if "change" in run else ""


BENCHMARK = Benchmark(
    "MS-Net and REM-ShuffleNetV2, beside their papers; about an hour",
    data=["plantvillage", "orchard/classes"],
    tables=[rem_gain, rem_steps, msnet_gain],
)
