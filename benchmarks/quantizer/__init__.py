from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import millions, percent

NETWORKS = {
    "mobilenetv3_small_100": "MobileNetV3-Small",
    "mobilenetv4_conv_small": "MobileNetV4-Conv-Small",
    "mobilenetv3_large_100": "MobileNetV3-Large",
    "mobilenetv2_100": "MobileNetV2",
    "efficientnet_b0": "EfficientNet-B0",
}
FORMS = {
    "fp32": "fp32",
    "fp16": "Ours, fp16",
    "default": "Ours, int8",
    "budget": "At budget 0.1",
    "nncf": "NNCF",
    "litert": "LiteRT",
}
CORES = ("a53", "a55", "a76")


def quantisers(figures: Figures) -> Rows:
    yield "Network", "File", "Agreement", "Accuracy", *map(str.upper, CORES)
    for name, rows in figures.items():
        for form, title in FORMS.items():
            row, counts = rows[form], rows[form].get("instructions")
            costs = (millions(counts[core]) if counts else "" for core in CORES)
            network = _title(name) if form == "fp32" else ""
            yield network, title, percent(row["agreement"]), percent(row["accuracy"]), *costs


def headline(figures: Figures) -> Rows:
    yield "Same class as float", "leafmobile", "NNCF", "LiteRT", "Instructions, ours over LiteRT's"
    for name, rows in figures.items():
        ours, theirs = (rows[form]["instructions"]["a55"] for form in ("default", "litert"))
        shares = (percent(rows[form]["agreement"]) for form in ("default", "nncf", "litert"))
        yield _title(name), *shares, f"{ours / theirs:.2f}"


def _title(name: str) -> str:
    return NETWORKS[name.partition(".")[0]]


BENCHMARK = Benchmark(
    "Our quantiser beside NNCF and LiteRT's, on stock ImageNet networks",
    data=["everyday", "label-files/imagenet-classes.txt"],
    # Without its dependencies, NNCF comes without its telemetry.
    tools=[
        "`make vendors`",
        "`leafmobile phone setup`",
        "`pip install --no-deps nncf ninja psutil pydot tabulate`",
    ],
    tables=[quantisers, headline],
)
