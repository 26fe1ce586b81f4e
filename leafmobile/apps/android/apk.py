"""Building the project with the plain tools, and so without Gradle or the Android SDK."""

import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from leafmobile.apps.android.artifacts import DEXER, PLATFORM
from leafmobile.apps.android.project import MAIN
from leafmobile.apps.android.release import Release
from leafmobile.apps.android.runtime import Runtime
from leafmobile.apps.android.tools import run_tool
from leafmobile.util.errors import InputError
from leafmobile.util.programs import ProgramError

# As in android_demo/app/build.gradle.
JAVA_PACKAGE = "org.leafmobile.app"
MIN_SDK, TARGET_SDK = 26, 36

TOOLS = ["java", "javac", "keytool", "aapt2", "zipalign", "apksigner"]
_RUNTIME_JAR = "runtime.jar"
CLASS_PATH = ["classes", _RUNTIME_JAR]
"""Within a compiled project."""


def read_identity(apk: Path) -> tuple[str, int] | None:
    """An app's id and version code. None for a file that is no app."""
    try:
        badging = run_tool("aapt2", "dump", "badging", apk.absolute(), folder=apk.parent)
    except ProgramError:
        return None
    found = re.match(r"package: name='([^']+)' versionCode='(\d*)'", badging)
    return (found[1], int(found[2] or 0)) if found else None


def build_unsigned(project: Path, release: Release, runtime: Runtime) -> Path:
    """Works in the project's folder. The tools get no name or path that the user chose."""
    platform = PLATFORM.fetch()
    _add(project / _RUNTIME_JAR, runtime.classes)
    linked = _link_resources(project, release, platform)
    try:
        dex = _compile(project, platform)
    except ProgramError as error:
        if runtime.is_pinned:
            raise
        raise InputError(
            f"The app cannot be built with the classes of {runtime.name} ({error}). "
            "Give --runtime LiteRT 1.4, or build the project that --project writes."
        ) from error
    additions = {"classes.dex": dex.read_bytes()}
    for abi in runtime.abis:
        additions |= {f"lib/{abi}/{name}": library for name, library in runtime.libraries(abi).items()}
    if "LICENSE" in runtime.members:
        additions["assets/runtime-license.txt"] = runtime.members["LICENSE"]
    _add(linked, additions)
    run_tool("zipalign", 4, linked.name, "app.apk", folder=project)
    return project / "app.apk"


def _link_resources(project: Path, release: Release, platform: Path) -> Path:
    source = (project / MAIN / "AndroidManifest.xml").read_text(encoding="utf-8")
    manifest = ElementTree.fromstring(source.replace("${applicationId}", release.app_id))
    manifest.set("package", release.app_id)
    ElementTree.register_namespace("android", "http://schemas.android.com/apk/res/android")
    ElementTree.ElementTree(manifest).write(project / "AndroidManifest.xml")
    run_tool("aapt2", "compile", "--dir", MAIN / "res", "-o", "resources.zip", folder=project)
    run_tool(
        "aapt2",
        *["link", "resources.zip", "-I", platform, "-A", MAIN / "assets", "-o", "linked.apk"],
        *["--manifest", "AndroidManifest.xml", "--java", "generated", "--custom-package", JAVA_PACKAGE],
        *["--min-sdk-version", MIN_SDK, "--target-sdk-version", TARGET_SDK],
        *["--version-code", release.version_code, "--version-name", release.version_code],
        folder=project,
    )
    return project / "linked.apk"


def _compile(project: Path, platform: Path) -> Path:
    sources = sorted(path.relative_to(project) for path in project.rglob("*.java"))
    class_path = os.pathsep.join([str(platform), _RUNTIME_JAR])
    run_tool(
        "javac",
        *["--release", 8, "-encoding", "UTF-8", "-proc:none", "-cp", class_path, "-d", "classes"],
        *sources,
        folder=project,
    )
    # dx cannot rewrite lambdas. Told of SDK 26, it passes them on, to crash the phone; told of 24, it stops.
    run_tool(
        "java",
        *["-cp", DEXER.fetch(), "com.android.dx.command.Main", "--dex", "--min-sdk-version=24"],
        *["--output=classes.dex", *CLASS_PATH],
        folder=project,
    )
    return project / "classes.dex"


def _add(zip_file: Path, files: Mapping[str, bytes]) -> None:
    """Compressed, libraries too: the phone unpacks them, so their place in the zip needs no alignment."""
    with zipfile.ZipFile(zip_file, "a") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=9)
