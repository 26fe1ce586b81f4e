# ruff: noqa: RUF001
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import leafmobile
from harness.leaves import write_class_folders
from leafmobile.data.joining import read_datasets
from leafmobile.data.labels import healthy_classes
from leafmobile.data.names import class_key, is_healthy, label_key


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
        *[
            "disease-free",
            "1_health",
            "Healthy Leaves (2)",
            "Jackfruit: healthy",
            "TomatoHealthy",
            "lá khỏe mạnh",
        ],
        *["Corn_(maize)_healthy", "健康叶片", "SAĞLIKLI"],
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
        *[
            "un-healthy",
            "less healthy",
            "50% healthy",
            "healthy?",
            "Tomato: not so healthy",
            "healthy + rust",
        ],
        *[
            "nie zdrowy",
            "sağlıklı değil",
            "kurang sehat",
            "غير سليم",
            "स्वस्थ नहीं",
            "ไม่ปกติ",
            "비정상",
            "hindi malusog",
        ],
        *["亚健康", "健康でない", "hakuna afya", "disease", "leaf"],
    ],
)
def test_names_that_only_look_healthy(name):
    assert not is_healthy(name)


@pytest.mark.parametrize(
    ("healthy", "diseased"),
    [
        (["Jackfruit healthy"], ["Jackfruit rust", "Jackfruit less healthy"]),
        (["healthy_jackfruit_leaf"], ["algal_jackfruit_leaf", "black_jackfruit"]),
        (["Jamun healthy", "Tomato healthy", "daun nangka sehat"], ["Jamun diseased", "karat nangka"]),
        (["番茄（健康）", "tomato：healthy", "pea – healthy"], ["−healthy", "not__healthy"]),
        ([], ["less healthy", "less diseased"]),
        ([], ["not healthy", "not rust"]),
        ([], ["Jackfruit healthy?", "Jackfruit rust"]),
        ([], ["healthy rust", "severe rust"]),
        ([], ["ei healthy", "rust", "scab"]),
        (["healthy"], ["ei healthy", "ei rust"]),
    ],
)
def test_the_other_classes_tell_a_crop_from_a_denial(healthy, diseased):
    assert healthy_classes(healthy + diseased) == healthy


def test_chosen_healthy_classes_replace_the_guess():
    assert healthy_classes(["Clean", "rust", "normal"]) == ["normal"]
    assert healthy_classes(["Clean", "rust", "normal"], ["clean"]) == ["Clean"]


# Each differs from all the others in a letter, an accent, a sign or a digit.
WORDS = st.text("abeiouıñéèêếừứưşёеकिी病", min_size=1, max_size=4)
PARTS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "-", "+", "<"]),
    WORDS | st.from_regex(r"[1-9][0-9]{0,2}([.,]000|[.,][1-9])?", fullmatch=True),
    st.sampled_from(["", "-", "+", "%", "."]),
)


@given(st.lists(PARTS, min_size=1, max_size=3), PARTS, st.data())
def test_names_that_differ_in_more_than_case_separators_and_form_are_never_one(parts, other, data):
    at = data.draw(st.integers(0, len(parts) - 1))
    part = parts[at]
    bare = "".join(each for each in unicodedata.normalize("NFD", part) if not unicodedata.combining(each))
    for changed in {other, part[1:], part[:-1], f"-{part}", bare} - {part, "", "-"}:
        if not re.fullmatch(r"0\d*|.*[.,]00?", changed):  # `01` and `1.0` are the number 1
            assert label_key(" ".join([*parts[:at], changed, *parts[at + 1 :]])) != label_key(" ".join(parts))


@given(st.lists(WORDS.filter(lambda word: "ı" not in word), min_size=1, max_size=3), st.data())
def test_case_separators_and_unicode_form_make_no_new_class(words, data):
    respelt = data.draw(st.sampled_from(["_", "-", "___", " - ", "\N{NO-BREAK SPACE}"])).join(words).upper()

    assert label_key(unicodedata.normalize("NFD", respelt)) == label_key(" ".join(words))


@pytest.mark.parametrize(
    "twins",
    [
        ["dứa", "dừa"],
        ["level -1", "level 1"],
        ["1", "1,000"],
        ["maize -N", "maize N"],
        ["leaf spot", "leaf–spot"],
    ],
)
def test_near_twins_are_reported_and_only_a_class_map_joins_them(tmp_path, capfd, twins):
    write_class_folders(tmp_path, 2, classes=dict.fromkeys([*twins, "healthy"]))
    report = leafmobile.check_data(tmp_path).as_json()

    assert report["classes"] == dict.fromkeys([*twins, "healthy"], 2)
    assert (report["near_twins"], report["healthy"]) == ([twins], ["healthy"])
    read_datasets([tmp_path], {})
    assert "are separate classes" in capfd.readouterr().err
    assert read_datasets([tmp_path], {twins[0]: twins[1]})[0].labels == sorted([twins[1], "healthy"])
    assert "are separate classes" not in capfd.readouterr().err


def test_spellings_of_one_class_and_of_none():
    assert len({class_key(name) for name in ["1", "1.0", "1,00", "01", " 1 "]}) == 1
    assert len({class_key(name) for name in ["Leaf spot", "leaf_spot", "LEAF-SPOT", "leaf - spot"]}) == 1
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
                "#NV",
                "#N/B",
                "#¡VALOR!",
                "#¿NOMBRE?",
                "New folder (2)",
                "To sort",
                "s/d",
                "Unsorted photos",
                "à trier",
            ],
        )
    )
