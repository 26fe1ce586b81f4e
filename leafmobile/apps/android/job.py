"""`build_android` and `write_android_project`: the demo app with a model inside."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from leafmobile.apps.android import DEFAULT_ID, DEFAULT_NAME
from leafmobile.apps.android.alignment import LARGE_PAGE
from leafmobile.apps.android.apk import ABIS, TOOLS, app_id_of, build_unsigned, runtime_alignment
from leafmobile.apps.android.artifacts import RUNTIME_NAME
from leafmobile.apps.android.key import Key
from leafmobile.apps.android.project import Brand, write_project
from leafmobile.apps.android.tools import require_tools
from leafmobile.artifacts.run_folder import BUNDLED, RunFolder
from leafmobile.compiler.backends import TARGETS, target_of
from leafmobile.exporting.job import ExportError, export
from leafmobile.util.errors import InputError, LeafmobileError
from leafmobile.util.files import staged
from leafmobile.util.progress import note

TFLITE = TARGETS["tflite"]


@dataclass(frozen=True)
class AndroidApp:
    path: Path
    bytes: int
    name: str
    app_id: str
    runtime: str
    abis: list[str]
    page_alignment: int
    """Of its 64-bit library, in bytes. Phones with 16 KB pages, and Google Play, want 16384."""
    key: Path


def build_android(
    model: str | Path | None = None,
    *,
    out: str | Path | None = None,
    name: str = DEFAULT_NAME,
    app_id: str = DEFAULT_ID,
    key: str | Path | None = None,
    key_alias: str | None = None,
) -> AndroidApp:
    """Build a signed APK around a run folder, an exported .tflite, or the bundled model."""
    brand, source = Brand(name, app_id), _classifier(model)
    destination = _apk_path(out, source)
    if key_alias and not key:
        raise InputError("--key-alias names a key in the keystore of --key. Give both, or neither.")
    given = Key.given(Path(key), key_alias) if key else None
    require_tools(TOOLS)
    if destination.exists() and app_id_of(destination) != app_id:
        raise InputError(f"{destination} exists, and is not the app {app_id}. Choose another --out.")
    with TemporaryDirectory(prefix="leafmobile-android-") as scratch:
        file, project = _tflite(source, Path(scratch)), Path(scratch, "project")
        alignment = runtime_alignment()
        write_project(project, file, brand, alignment)
        note("Building the app.")
        apk = build_unsigned(project, app_id)
        signer = given or Key.of_user()
        signer.sign(apk)
        with staged(destination) as draft:
            shutil.copyfile(apk, draft)
    size = destination.stat().st_size
    return AndroidApp(destination, size, name, app_id, RUNTIME_NAME, ABIS, alignment, signer.store)


def write_android_project(
    model: str | Path | None = None, *, out: str | Path, name: str = DEFAULT_NAME, app_id: str = DEFAULT_ID
) -> Path:
    """Write the app as a Gradle project, for Android Studio, into a new folder."""
    brand, source, folder = Brand(name, app_id), _classifier(model), Path(out)
    if folder.exists():
        raise InputError(f"{folder} exists, and may hold your work. Give --project a new folder.")
    with TemporaryDirectory(prefix="leafmobile-android-") as scratch:
        file = _tflite(source, Path(scratch))
        with staged(folder) as draft:
            write_project(draft, file, brand, LARGE_PAGE)
    return folder


def _classifier(model: str | Path | None) -> Path:
    path = BUNDLED if model is None else Path(model)
    target = target_of(path) if path.exists() else None
    if target and target != TFLITE:
        raise InputError(f"The app runs a .tflite, not {path}. Give --model one, or its run folder.")
    card = target.read_card(path) if target else RunFolder.open(path).card()
    if card.task != "classification":
        raise InputError(f"{path} is a detector, and the app runs classifiers. Give --model a classifier.")
    return path


def _apk_path(out: str | Path | None, source: Path) -> Path:
    if out is None and source.is_file():
        return source.with_suffix(".apk")
    if out is None:
        run = RunFolder(source)
        return run.export_path(run.export_folder, "int8", ".apk")
    if Path(out).suffix != ".apk" or Path(out).is_dir():
        raise InputError(f"{out} cannot be the app's file. Give --out a name that ends in .apk.")
    return Path(out)


def _tflite(source: Path, scratch: Path) -> Path:
    """A file passed the gate when it was exported; a run passes it now."""
    if source.is_file():
        TFLITE.open_runner(source)  # finds damage here, and not on the phone
        return source
    try:
        (file,) = export(source, target=TFLITE.name, out=scratch)
    except ExportError as error:
        if error.exit_code == InputError.exit_code:
            raise
        raise LeafmobileError(
            f"{error} That is an option of `leafmobile export`; give the file that it writes to --model."
        ) from error
    note(f"Against the {file.checked_against} on {file.parity.count} {file.checked_on}: {file.parity}.")
    return file.path
