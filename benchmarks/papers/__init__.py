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
MSNET_STEPS = {
    "backbone": ("The backbone, MobileNetV3-Small", "22", "99.65%"),
    "msnet": ("MS-Net", "20+2", ""),
    "msnet-from-species": ("With species pretraining too", "3+20+2", "99.80%"),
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


def msnet_steps(figures: Figures) -> Rows:
    yield "Network", "Epochs", "Test", "Points over the row above", "The paper's"
    for name, (title, epochs, papers) in MSNET_STEPS.items():
        yield title, epochs, *_scores(figures[name]), papers


def _scores(run: Figures) -> tuple[str, str]:
    return percent(run["accuracy"]), paired_change(run["change"]) if "change" in run else ""


BENCHMARK = Benchmark(
    "MS-Net and REM-ShuffleNetV2, beside their papers; over an hour",
    data=["plantvillage", "plantdoc", "orchard/classes"],
    tables=[rem_gain, rem_steps, msnet_steps],
)
