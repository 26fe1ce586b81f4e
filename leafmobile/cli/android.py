"""`leafmobile android`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leafmobile.apps.android import DEFAULT_ID, DEFAULT_NAME
from leafmobile.apps.android.alignment import LARGE_PAGE
from leafmobile.cli.common import AsJson, print_json, print_line
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note

if TYPE_CHECKING:
    from leafmobile.apps.android.job import AndroidApp


def android(
    model: Annotated[
        Path | None, typer.Option(help="A run folder or an exported .tflite. [default: the bundled model]")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The .apk to write. [default: with the model; in exports for the bundled one]"),
    ] = None,
    name: Annotated[str, typer.Option(help="The app's name on the phone.")] = DEFAULT_NAME,
    app_id: Annotated[
        str, typer.Option("--id", help="Its id. An app replaces one that has the same id.")
    ] = DEFAULT_ID,
    key: Annotated[
        Path | None,
        typer.Option(help="A keystore, with its password in LEAFMOBILE_KEY_PASSWORD. [default: your own]"),
    ] = None,
    key_alias: Annotated[str | None, typer.Option(help="Which key, in a keystore that has several.")] = None,
    project: Annotated[
        Path | None, typer.Option(help="Write a project for Android Studio to this new folder, and no APK.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Build the demo app with a model inside, as a signed APK."""
    from leafmobile.apps.android.job import build_android, write_android_project

    if project and (out or key or key_alias):
        raise InputError("--project writes no APK. Leave out --out, --key and --key-alias.")
    if project:
        folder = write_android_project(model, out=project, name=name, app_id=app_id)
        if as_json:
            print_json({"path": folder})
        else:
            print_line(folder)
        note("Next: open that folder in Android Studio.")
        return
    app = build_android(model, out=out, name=name, app_id=app_id, key=key, key_alias=key_alias)
    if as_json:
        print_json(asdict(app))
    else:
        _describe(app)
    note(f"Next: copy it to a phone and open it there, or: {shlex.join(['adb', 'install', str(app.path)])}")


def _describe(app: "AndroidApp") -> None:
    print_line(f"{app.path}  {app.bytes / 1e6:.2f} MB")
    print(f"  {app.name} ({app.app_id}), for Android 8 and later on {' and '.join(app.abis)}.")
    print_line(f"  Signed with {app.key}.")
    print(f"  Run by {app.runtime}, whose 64-bit library is {app.page_alignment // 1024} KB aligned.")
    if app.page_alignment < LARGE_PAGE:
        print("  On phones with 16 KB pages it needs Android 16's compatibility mode, and Google Play")
        print("  refuses it. For those, build the project that --project writes.")
