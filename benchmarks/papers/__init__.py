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
    "backbone": ("The backbone, MobileNetV3-Small", "35", "99.65%"),
    "msnet-plain": ("With skip blocks and bias loss", "20", ""),
    "msnet-default": ("With the whale search too: the default", "20+2", ""),
    "msnet": ("With species pretraining too", "3+30+2", "99.80%"),
}
REM_PAIRS = {
    "[PlantVillage](#ms-net)": "plantvillage-{}",
    "iBean, seed 0": "ibean-{}",
    "iBean, seed 1": "ibean-{}-seed-1",
}


def rem_gain(figures: Figures) -> Rows:
    yield "Data", "ShuffleNetV2 1.0", "REM-ShuffleNetV2", "Change, in points"
    for data, name in REM_PAIRS.items():
        before, after = name.format("shufflenet"), name.format("rem")
        change = paired_change(figures["changes"][f"{after} against {before}"])
        yield data, _accuracy(figures["runs"][before]), _accuracy(figures["runs"][after]), change
    yield "The paper's", REM_STEPS["shufflenet"][1], REM_STEPS["rem"][1], "+3.9"


def rem_steps(figures: Figures) -> Rows:
    yield "Network", "Parameters", "MACs", "Test", "The paper's"
    for step, (title, papers) in REM_STEPS.items():
        run = figures["runs"][f"ibean-{step}"]
        yield title, f"{run['parameters']:,}", millions(run["macs"]), _accuracy(run), papers


def msnet_steps(figures: Figures) -> Rows:
    yield "Network", "Epochs", "Test", "Change, in points", "The paper's"
    for name, (title, epochs, papers) in MSNET_STEPS.items():
        run, change = figures["runs"][name], figures["changes"].get(f"{name} against backbone")
        yield title, epochs, _accuracy(run), paired_change(change) if change else "", papers


def _accuracy(run: Figures) -> str:
    return percent(run["accuracy"])


BENCHMARK = Benchmark(
    "MS-Net and REM-ShuffleNetV2, beside their papers; about seven hours",
    data=["plantvillage", "plantdoc", "ibean", "small-sets/citrus"],
    tools=["`leafmobile phone setup`"],
    tables=[rem_gain, rem_steps, msnet_steps],
)
