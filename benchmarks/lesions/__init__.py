from benchmarks.runner.benchmark import Benchmark, Figures, Rows

STEPS = {"default": "Default", "125": "`--threshold 125`", "otsu": "`--threshold otsu`"}
SETS = {
    "plantvillage_healthy_but_maize": "PlantVillage, healthy but for maize",
    "plantvillage_healthy_maize": "PlantVillage, healthy maize in close-up",
    "plantvillage_diseased": "PlantVillage, diseased",
    "rice": "Diseased rice (Shah et al.)",
    "citrus": "Citrus (Rauf et al.)",
    "ibean": "iBean, in the field",
    "plantdoc": "PlantDoc, mostly in the field",
    "not_a_leaf": "Outdoor scenes",
}
MOTTLED = {
    "mildew": "Cherry powdery mildew",
    "mosaic": "Tomato mosaic virus",
    "leaf_curl": "Tomato yellow leaf curl",
    "greening": "Citrus greening",
}
FEWEST_FOR_A_MEDIAN = 10


def severity(figures: Figures) -> Rows:
    yield "Lesion step", "Mean error in severity, in points", "Largest", "Mean lesion IoU"
    for name, title in STEPS.items():
        row = figures["coffee_lesions"][name]
        errors = f"{row['severity_error_points']:.2f}", f"{row['largest_severity_error_points']:.1f}"
        yield title, *errors, f"{row['lesion_iou']:.3f}"


def other_crops(figures: Figures) -> Rows:
    yield "Test photos", "Refused", "Median severity"
    for name, row in figures["severity_percent"].items():
        enough = row["photos"] - row["refused"] >= FEWEST_FOR_A_MEDIAN
        yield SETS[name], f"{row['refused']} of {row['photos']}", f"{row['median']:.1f}%" if enough else ""
    for name, title in MOTTLED.items():
        row = figures["mottling"][name]
        yield title, f"{row['mottled'] + row['otherwise']} of {row['photos']}", ""


BENCHMARK = Benchmark(
    "How well `measure` finds leaves and lesions without a model",
    data=[
        "coffee-lesions",
        "plantvillage",
        "plantvillage-leaf-masks",
        "small-sets",
        "ibean",
        "plantdoc",
        "not-a-leaf",
    ],
    tables=[severity, other_crops],
)
