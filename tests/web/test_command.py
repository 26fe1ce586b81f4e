"""`leafmobile web`: its folder, its runtime and its server."""

import json
import re
import shutil
import threading
from urllib.request import ProxyHandler, build_opener

import pytest
from PIL import Image

import leafmobile
from leafmobile.apps.languages import shipped
from leafmobile.apps.web import folder, npm, runtime
from leafmobile.apps.web.preview import preview_server
from leafmobile.apps.web.site import SOURCE
from leafmobile.util.files import files_of, size_on_disk, write_file


def contents(path):
    return {file.relative_to(path): file.read_bytes() for file in files_of(path)}


def test_the_command_writes_the_model_unchanged_with_the_users_name_and_icon(command, bean_model, tmp_path):
    Image.new("RGB", (64, 64), (200, 10, 10)).save(tmp_path / "icon.png")

    done = command(
        "web", "--model", bean_model, "--icon", "icon.png", "--name", "Daktari", "--out", "site", "--json"
    )

    assert done.returncode == 0, done.stderr
    result, site = json.loads(done.stdout), tmp_path / "site"
    assert (result["name"], result["languages"]) == ("Daktari", list(shipped()))
    assert result["bytes"] == size_on_disk(site) - size_on_disk(site / folder.MARKER)
    assert next(site.glob("*.tflite")).read_bytes() == bean_model.read_bytes()
    assert Image.open(next(site.glob("*/icon-512.png"))).convert("RGB").getpixel((9, 9)) == (200, 10, 10)
    assert not any(str(bean_model.parent).encode() in content for content in contents(site).values())


def release(number):
    names = [f"app-{number:012}/ui/home.js", f"model-{number:012}.tflite", "runtime-000000000000/litert.js"]
    return dict.fromkeys(names, b"hashed") | {"index.html": b"%d" % number}


def test_a_build_keeps_the_release_before_and_every_file_that_it_did_not_write(tmp_path):
    write_file(tmp_path / ".git" / "HEAD", b"mine")
    folder.write_site(tmp_path, release(1))
    users = dict.fromkeys(["CNAME", "model-202501011200.tflite", "app-000000000002/notes.txt"], b"mine")
    for path, content in users.items():
        write_file(tmp_path / path, content)

    for number, before in [(2, 1), (3, 2), (3, 2), (4, 3)]:
        folder.write_site(tmp_path, release(number))

        found = {path.as_posix(): content for path, content in contents(tmp_path).items()}
        assert found.pop(folder.MARKER)
        assert found.pop(".git/HEAD") == b"mine"
        assert found == users | release(before) | release(number)
    assert not (tmp_path / "app-000000000001").exists()


@pytest.mark.parametrize("name", ["index.html", folder.MARKER, "model-202501011200.tflite"])
def test_someone_elses_folder_is_refused(command, bean_model, tmp_path, name):
    (tmp_path / name).write_text("[]")

    done = command("web", "--model", bean_model, "--out", ".")

    assert (done.returncode, "not a folder that this command wrote" in done.stderr) == (2, True)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [(name, "[]")]


def test_a_build_that_fails_halfway_leaves_the_old_app_whole(
    build, bean_model, next_site, tmp_path, monkeypatch
):
    reused = shutil.copytree(next_site, tmp_path / "reused")

    def fill_the_disk(path, content):
        if path.suffix == ".tflite":
            raise OSError("No space left on device")
        write_file(path, content)

    monkeypatch.setattr(folder, "write_file", fill_the_disk)
    for out in (reused, tmp_path / "new"):
        with pytest.raises(OSError, match="No space"):
            build(bean_model, out=out)
        folder.require_replaceable(out)

    old = {path: content for path, content in contents(next_site).items() if path.name != folder.MARKER}
    assert old.items() <= contents(reused).items()
    monkeypatch.undo()
    folder.write_site(tmp_path / "new", {"index.html": b""})
    assert {each.name for each in (tmp_path / "new").iterdir()} == {"index.html", folder.MARKER}


def test_only_the_pinned_runtime_is_used(monkeypatch, tmp_path):
    fake = tmp_path / "npm"
    fake.write_text("#!/bin/sh\nprintf other > litertjs.tgz\n")
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    with pytest.raises(leafmobile.LeafmobileError, match="pinned checksum"):
        runtime.fetch_runtime()
    fake.write_text("#!/bin/sh\necho 'npm error code ENOTFOUND' >&2; exit 1\n")
    with pytest.raises(leafmobile.LeafmobileError, match=r"ENOTFOUND.*needs a connection"):
        runtime.fetch_runtime()
    assert not (tmp_path / "cache").exists()


@pytest.mark.exhaustive
def test_a_user_without_node_gets_the_runtime_too(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert npm.download_package("@litertjs/wasm-utils@2.5.3").startswith(b"\x1f\x8b")


def test_the_types_are_checked_against_the_runtime_that_ships():
    tools = json.loads((SOURCE.parent / "package.json").read_bytes())["devDependencies"]

    assert tools["@litertjs/core"] == runtime.VERSION


def test_every_sentence_that_the_code_names_exists():
    code = "".join(path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.js"))
    keys = set(re.findall(r'\b(?:t|Problem|show|section|radio)\("(\w+)"', code))

    assert len(keys) > 50
    assert keys <= set(shipped()["en"].words)


def test_the_preview_listens_on_loopback_alone(site):
    with preview_server(site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, port = server.server_address
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/service-worker.js") as response:
            assert (address, response.headers["Content-Type"]) == ("127.0.0.1", "text/javascript")
        with pytest.raises(leafmobile.InputError, match="--port"):
            preview_server(site, port)
        server.shutdown()
