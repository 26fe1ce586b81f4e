from benchmarks.runner.benchmark import Benchmark, Figures, Rows

SETS = {"plantvillage": "PlantVillage", "ibean": "iBean", "plantdoc": "PlantDoc"}


def copies(figures: Figures) -> Rows:
    yield "Set", "Groups of copies already in it", "Planted copies found"
    for name, row in figures.items():
        found = row["found_of_200_planted"].values()
        yield SETS[name], row["sets_of_copies"], f"{sum(found):,} of {200 * len(found):,}"


BENCHMARK = Benchmark("What `data check` finds of real and planted copies", data=[*SETS], tables=[copies])
