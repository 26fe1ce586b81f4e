from leafmobile.labels import UNKNOWN_CLASS, places_of


def test_a_name_finds_its_label_in_any_letter_case():
    labels = ["Healthy", "Rußtau", "rust"]
    assert places_of(["RUST", "healthy", "RUSSTAU", "blight"], labels) == [2, 0, 1, UNKNOWN_CLASS]
