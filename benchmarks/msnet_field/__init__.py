from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import paired_change, percent


def apples(figures: Figures) -> Rows:
    backbone, msnet = (percent(figures[name]["accuracy"]) for name in ("backbone", "msnet"))
    yield "Apple leaves in the field", "The backbone", "MS-Net", "Change, in points"
    yield "Ours", backbone, msnet, paired_change(figures["change"])
    yield "The paper's", "94.47%", "97.8%", "+3.3"


BENCHMARK = Benchmark("MS-Net and its backbone in an orchard", data=["orchard/classes"], tables=[apples])
