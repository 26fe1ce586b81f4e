from benchmarks.runner.benchmark import Benchmark, Figures, Rows
from benchmarks.runner.cells import percent

NEAREST = "The same, without antialiasing, by the probabilities alone"
KNOWN = {
    "plantvillage": "PlantVillage, in the lab",
    "ibean": "iBean, in the field",
    "plantdoc": "PlantDoc's field and web photos",
    "plantdoc, with the crop": "The same, with `--crop`",
    "other-farms/apple": "An unseen apple orchard (Plant Pathology 2021)",
    "other-farms/apple, with the crop": "The same, with `--crop`",
}
CROPS = {
    "other-farms/rice": "Rice in the field",
    "small-sets/rice/test": "Rice on a plain ground",
    "small-sets/chilli/test": "Chilli, a relative of its bell pepper",
    "small-sets/banana/test": "Banana",
}
THINGS = {"everyday": "Everyday things, from ImageNet", "not-a-leaf": "Outdoor scenes with no leaf"}
SHARES = {"right": "Right", "sure": "Sure", "sure_and_wrong": "Sure and wrong"}


def headline(figures: Figures) -> Rows:
    rows = figures["bundled"]

    def at_home(share: str) -> str:
        return ", ".join(percent(rows[name][share]) for name in ("plantvillage", "ibean", "plantdoc"))

    def not_sure(names: dict[str, str]) -> str:
        return percent(1 - max(rows[name]["sure"] for name in names))

    yield "Its int8 `.tflite`", "Share of the photos"
    yield "Right on lab photos, on bean fields, and on mixed field and web photos", at_home("right")
    yield "Sure and wrong on those", at_home("sure_and_wrong")
    yield '"Not sure" of outdoor scenes and everyday things, in the worse set', not_sure(THINGS)
    yield '"Not sure" of crops that it never saw, in the worst of four sets', not_sure(CROPS)


def known(figures: Figures) -> Rows:
    yield "Photos", "Count", *SHARES.values(), "Right when sure"
    for name, title in KNOWN.items():
        row = figures["bundled"][name]
        shares = (row[share] for share in (*SHARES, "right_when_sure"))
        yield title, row["count"], *("" if share is None else percent(share) for share in shares)


def unknown(figures: Figures) -> Rows:
    yield "Pictures that it should not answer", "Count", "Familiar", "Sure", "Sure, with the worst `--crop`"
    for name, title in (CROPS | THINGS | {"not-a-leaf, nearest neighbours": NEAREST}).items():
        row = figures["bundled"][name]
        shares = (
            percent(row[each]) if each in row else "" for each in ("familiar", "sure", "sure_with_crop")
        )
        yield title, row["count"], *shares


BENCHMARK = Benchmark(
    "How often the bundled model's sure answers are right",
    data=["plantvillage", "plantdoc", "ibean", "small-sets", "other-farms", "everyday", "not-a-leaf"],
    tables=[headline, known, unknown],
)
