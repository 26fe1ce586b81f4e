import tomllib
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from leafmobile.bench.budget.file import METRICS, BudgetFile, Entry
from leafmobile.util.errors import InputError

GOOD = """\
format_version = 1

[[model]]
path = "m.tflite"

[model.baseline]
bytes = 1000
"""

FIGURES = st.fixed_dictionaries(
    {}, optional={name: st.floats(0, 1) if name == "accuracy" else st.integers(1, 10**12) for name in METRICS}
)


def spelled(table, figures, style):
    """One of TOML's three ways to write a table, as lines before and after the model's own keys end."""
    pairs = [f"{name} = {value}" for name, value in figures.items()]
    if style == "inline":
        return [f"{table} = {{ {', '.join(pairs)} }}  # on {table}"], []
    if style == "dotted":
        return [f"{table}.{pair}  # on {table} {pair[:5]}" for pair in pairs], []
    return [], [f"# above {table}", f"[model.{table}]", *(f"{pair}  # on {pair[:5]}" for pair in pairs)]


@seed(4)
@settings(max_examples=150, deadline=None, database=None)
@given(
    models=st.lists(st.tuples(FIGURES, FIGURES, FIGURES), min_size=1, max_size=2),
    styles=st.tuples(*[st.sampled_from(["inline", "dotted", "table"])] * 2),
    added=st.text(min_size=1),
    data=st.none() | st.text(min_size=1),
    newline=st.sampled_from(["\n", "\r\n"]),
    last_newline=st.booleans(),
)
def test_recording_changes_the_baselines_and_nothing_else(
    tmp_path_factory, models, styles, added, data, newline, last_newline
):
    lines = ["# Ours", "format_version = 1", "growth_percent = 2  # agreed"]
    for number, (baseline, limit, _) in enumerate(models):
        (keys, tables), (more_keys, more_tables) = map(
            spelled, ["baseline", "limit"], [baseline, limit], styles
        )
        lines += [
            "",
            f"# Model {number}",
            "[[model]]",
            f"path = 'm{number}'",
            *keys,
            *more_keys,
            *tables,
            *more_tables,
        ]
    text = newline.join(lines) + newline * last_newline
    expected = tomllib.loads(text)
    file = BudgetFile(tmp_path_factory.getbasetemp() / "property.toml", text)

    for index, (baseline, _, measured) in enumerate(models):
        file.record(index, file.budget.model[index].model_copy(update={"data": data}), {"macs": 7} | measured)
        expected["model"][index] |= {"baseline": baseline | {"macs": 7} | measured} | (
            {"data": data} if data else {}
        )
    file.record(len(models), Entry(path=added), {"bytes": 1_234_567})
    expected["model"].append({"path": added, "baseline": {"bytes": 1_234_567}})
    file.save()

    saved = file.path.read_bytes().decode()
    assert tomllib.loads(saved) == expected
    assert BudgetFile.read(file.path).budget.model[-1].path == added
    for comment in (line[line.index("#") :] for line in lines if "#" in line):
        assert saved.count(comment) >= text.count(comment)


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("bytes =", "byts =", "'byts' of model 1 baseline is unknown. Did you mean 'bytes'?"),
        ("bytes =", "instructions_a56 =", "Did you mean 'instructions_a"),
        ("model.baseline", "model.limits", "Did you mean 'limit'?"),
        ("model.baseline", "baseline", "'baseline' is unknown"),
        ("path =", "pth =", "Did you mean 'path'?"),
        ("format_version = 1", "format_version = 1\ngrowth = 5", "Did you mean 'growth_percent'?"),
        ("format_version = 1", "format_version = 1\ngrowth_percent = inf", "growth_percent is inf"),
        ("format_version = 1", "", "Add format_version = 1"),
        ("format_version = 1", "format_version = 2\nnovelty = 1", "newer leafmobile"),
        ("[[model]]", "[model]", "double brackets"),
        ("1000", "2.000", "bytes of model 1 baseline is 2.0"),
        ("1000", '"2 MB"', "should be a valid integer"),
        ("1000", "true", "should be a valid integer"),
        ("1000", "0", "greater than 0"),
        ("1000", "1,000", "not valid TOML .* line 7"),
        ("1000", "1000\nbytes = 2000", "not valid TOML"),
        ("bytes = 1000", "accuracy = 95", "less than or equal to 1"),
        ("bytes = 1000", "accuracy = nan", "accuracy of model 1 baseline is nan"),
    ],
)
def test_a_slip_is_an_error_that_names_it(right, wrong, said):
    with pytest.raises(InputError, match=f"^[^\n]*{said.replace('?', '[?]')}[^\n]*$"):
        BudgetFile(Path("budget.toml"), GOOD.replace(right, wrong))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_budget_as_notepad_saves_it(tmp_path, encoding):
    path = tmp_path / "budget.toml"
    path.write_text(GOOD.replace("m.tflite", "año.tflite"), encoding=encoding, newline="\r\n")
    [entry] = BudgetFile.read(path).budget.model
    assert (entry.path, entry.bounds("bytes")) == ("año.tflite", (1000, None))
