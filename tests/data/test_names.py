import pytest

from leafmobile.data.labels import healthy_classes
from leafmobile.data.names import class_key, is_healthy


@pytest.mark.parametrize(
    "name",
    [
        "Tomato___healthy",
        "normal",
        "Rice: Normal",
        "normal_leaf",
        "hoja sana",
        "SAIN",
        "Saudável",
        "no disease",
        "玉米健康",
    ],
)
def test_healthy_in_other_words(name):
    assert is_healthy(name)


@pytest.mark.parametrize(
    "name",
    [
        "unhealthy",
        "not healthy",
        "abnormal",
        "normal rust",
        "no sano",
        "San Jose scale",
        "kutu sana",
        "不健康",
    ],
)
def test_names_that_only_look_healthy(name):
    assert not is_healthy(name)


def test_any_other_class_can_be_named_healthy():
    assert healthy_classes(["Clean", "rust", "sano"], also=["clean"]) == [0, 2]


def test_spellings_of_one_class_and_of_none():
    assert len({class_key(name) for name in ["1", "1.0", "1,00", "01", " 1 "]}) == 1
    assert len({class_key(name) for name in ["Leaf spot", "leaf_spot", "LEAF-SPOT", "leaf spot."]}) == 1
    assert (
        len({class_key(name) for name in ["1", "-1", "1.5", "10", "rust", "rust+", "none", "+"]} - {""}) == 8
    )
    assert not any(
        map(
            class_key,
            [
                "-",
                "??",
                "N/A",
                "#N/A",
                "#DIV/0!",
                "New folder (2)",
                "To sort",
                "s/d",
                "Unsorted photos",
                "à trier",
            ],
        )
    )
