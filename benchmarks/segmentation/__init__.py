from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import megabytes


def coffee(figures: Figures) -> Rows:
    yield "Form", "Size", "Mean error in severity, in points", "Largest", "Lesion IoU"
    for name in ("Float run", "int8 `.tflite`"):
        row = figures["coffee"]["forms"][name]
        errors = f"{row['severity']['error_points']:.2f}", f"{row['severity']['largest_error_points']:.1f}"
        yield name, megabytes(row["bytes"]), *errors, f"{row['iou']['lesion']:.3f}"


BENCHMARK = Benchmark(
    "How well a segmentation model with the default settings measures severity",
    data=["coffee-lesions"],
    tables=[coffee],
)
