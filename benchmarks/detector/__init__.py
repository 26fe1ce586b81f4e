from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import paired_change, percent

# Each network's name, then the paper's own figures: healthy or diseased, and the disease.
NETWORKS = {
    "hybrid": ("`rcnn-rfcn`", "98.88%", "90.78%"),
    "rcnn": ("`rcnn`", "94.67%", ""),
    "plain-cnn": ("`plain-cnn`, from scratch", "90.45%", ""),
    "trunk": ("The hybrid's backbone alone", "", ""),
}


def boxes(figures: Figures) -> Rows:
    yield "Boxes", "Recall of the proposals", "AP", "AP50", "AP50 in int8"
    for name, in_float, int8 in [
        ("PlantDoc's leaves (Singh et al.)", figures["plantdoc"], figures["plantdoc-int8"]),
        ("Coffee lesions (Esgario et al.)", figures["coffee"], figures["coffee-int8"]),
    ]:
        found = in_float["boxes"]
        precisions = found["ap"], found["ap50"], int8["test"]["boxes"]["ap50"]
        yield name, f"{found['proposal_recall']:.0%}", *(f"{each:.3f}" for each in precisions)


def diagnosis(figures: Figures) -> Rows:
    yield (
        "Network",
        "Healthy or diseased",
        "The paper's",
        "15 classes",
        "The paper's",
        "The hybrid's lead, in points",
    )
    for name, (title, papers_screening, papers_accuracy) in NETWORKS.items():
        row, lead = figures[name], figures["lead"].get(name)
        yield (
            title,
            percent(row["screening"]["accuracy"]),
            papers_screening,
            percent(row["accuracy"]),
            papers_accuracy,
            paired_change(lead) if lead else "",
        )


BENCHMARK = Benchmark(
    "RCNN-RFCN and its baselines, beside their paper",
    data=["coffee-lesions", "plantvillage", "plantdoc", "not-a-leaf"],
    tables=[boxes, diagnosis],
)
