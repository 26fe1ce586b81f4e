import json
from pathlib import Path

import pytest

import leafmobile
from leafmobile.training.request import Request, make_plan, require_same
from leafmobile.util.errors import InputError
from tests.training.runs import BRIEF, contents


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "config.toml").write_text(text, encoding="utf-8-sig")
        return tmp_path / "config.toml"

    return write


def test_the_recipe_fills_in_what_is_not_chosen():
    paper = make_plan({"arch": "rem-shufflenet"}).settings(3000)
    chosen = make_plan({"arch": "rem-shufflenet", "epochs": 3, "bias_loss": True}).settings(3000)

    assert (paper.optimizer, paper.learning_rate, paper.epochs, paper.init) == ("sgd", 0.01, 60, "none")
    assert chosen == paper.model_copy(update={"epochs": 3, "bias_loss": True})


def test_a_run_to_start_from_gives_the_architecture_that_is_not_chosen():
    earlier = str(Path(__file__).parents[1] / "stored/version-1/run")
    choices = [{"init": "none"}, {"init": earlier}, {"init": earlier, "arch": "msnet"}]

    assert [make_plan(each).arch for each in choices] == ["leafnet", "timm:test_efficientnet", "msnet"]
    assert make_plan({"init": f"{earlier}/weights.safetensors"}).arch == "timm:test_efficientnet"


def test_another_optimiser_brings_its_own_rate_and_decay():
    sgd = make_plan({"arch": "msnet", "optimizer": "sgd"}).settings(3000)
    adamw = make_plan({"arch": "rem-shufflenet", "optimizer": "adamw", "weight_decay": 0}).settings(3000)

    assert (sgd.learning_rate, sgd.weight_decay) == (0.01, 5e-4)
    assert (adamw.learning_rate, adamw.weight_decay) == (0.003, 0)


def test_keywords_win_and_paths_start_from_the_file(config, tmp_path):
    file = config(
        'data = "photos"\ninit = "none"\nteacher = "runs/big"\nbatch-size = 8\nepochs = 3\ncredit = "Us"\n'
        "[options]\nsearch = false\nskip_blocks = true"
    )
    request = Request.gather({"epochs": 5, "seed": None, "options": {"search": True}, "out": "here"}, file)

    assert (request.data, request.out) == ([tmp_path / "photos"], Path("here"))
    assert request.choices == {
        "init": "none",
        "teacher": str(tmp_path / "runs/big"),
        "batch_size": 8,
        "epochs": 5,
        "credits": ["Us"],
        "options": {"search": True, "skip_blocks": True},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch = 3", "unknown option 'epoch'. Did you mean 'epochs'?"),
        ("epochs = ", "not valid TOML.*line 1"),
        ("# nothing", "has no entries"),
        ("epochs = 0", "--epochs cannot be 0"),
        ("batch-size = 8\nbatch_size = 4", "batch_size twice"),
        ("options = 3", "--option cannot be 3"),
        ('arch = "msnet"\n[options]\nserch = false', "Did you mean 'search'?"),
        ('augmentation = "wild"', "--augmentation cannot be wild"),
        ('class_map = "absent.toml"', "no file .*absent.toml"),
    ],
)
def test_a_bad_config_names_its_fault(config, text, message):
    with pytest.raises(InputError, match=message):
        make_plan(Request.gather({"data": "photos"}, config(text + "\n")).choices)


def test_resuming_compares_options_by_their_meaning():
    plan = make_plan({"arch": "msnet", "options": {"search": False}})
    require_same(plan, {"options": {"search": "false"}}, Path("run"))

    with pytest.raises(InputError, match="began with --option"):
        require_same(plan, {"options": {"search": "true"}}, Path("run"))


def test_flags_reach_the_run_and_its_settings_repeat_it(command, config, trained_run, leaf_data, tmp_path):
    file = config("\n".join(f"{name} = {json.dumps(value)}" for name, value in BRIEF.items()))
    flags = ["--config", file, "--init", trained_run.path, "--bias-loss", "--epochs", 1, "--credit", 'A "B"']
    assert command("train", leaf_data, "--out", "first", *flags).returncode == 0
    first = leafmobile.train(leaf_data, out=tmp_path / "first", init=trained_run.path, resume=True)
    card = first.card()

    assert (card.training.bias_loss, card.training.epochs, card.credits) == (True, 1, ['A "B"'])
    assert str(trained_run.path) not in first.settings_file.read_text()
    assert "Give --init a run" in command("train", leaf_data, "--config", first.settings_file).stderr
    again = leafmobile.train(leaf_data, config=first.settings_file, init=trained_run.path, out=tmp_path / "2")
    assert contents(again) == contents(first)
    assert "search=VALUE" in command("train", leaf_data, "--option", "search").stderr


def test_a_negated_flag_is_a_key_too(config):
    assert Request.gather({"data": "photos"}, config("no-int8 = true\n")).choices == {"int8": False}


def test_labels_with_no_teacher_point_to_the_label_source(tmp_path):
    (table := tmp_path / "labels.csv").write_text("photo,label\na.jpg,rust\n")

    with pytest.raises(leafmobile.InputError, match=r"--labels describes a --teacher.*--label-source"):
        Request.gather({"data": tmp_path, "labels": table}, config=None)
