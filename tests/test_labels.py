import pytest

from leafmobile.data.labels import UNKNOWN_CLASS, crop_of, indices_of, labels_by_crop


def test_a_name_finds_its_label_in_any_letter_case():
    labels = ["Healthy", "Rußtau", "rust"]
    assert indices_of(["RUST", "healthy", "RUSSTAU", "blight"], labels) == [2, 0, 1, UNKNOWN_CLASS]


@pytest.mark.parametrize(
    ("label", "crop"),
    [
        ("Tomato___Late_blight", "Tomato"),
        ("Tomato: late blight", "Tomato"),
        ("Pepper,_bell___healthy", "Pepper, bell"),
        ("bean_rust", None),
        ("Tomato leaf late blight", None),
    ],
)
def test_a_label_may_name_its_crop(label, crop):
    assert crop_of(label) == crop


def test_labels_are_grouped_by_crop():
    labels = ["Bean: rust", "soil", "Maize: rust", "bean___healthy"]
    assert labels_by_crop(labels) == {"Bean": ["Bean: rust", "bean___healthy"], "Maize": ["Maize: rust"]}
