from leafmobile.data.labels import UNKNOWN_CLASS, indices_of


def test_a_name_finds_its_label_in_any_letter_case():
    labels = ["Healthy", "Rußtau", "rust"]
    assert indices_of(["RUST", "healthy", "RUSSTAU", "blight"], labels) == [2, 0, 1, UNKNOWN_CLASS]
