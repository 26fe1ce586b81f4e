"""Building the project with the plain tools, and so without Gradle or the Android SDK."""

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from leafmobile.apps.android.alignment import page_alignment
from leafmobile.apps.android.artifacts import DEXER, PLATFORM, RUNTIME, RUNTIME_API
from leafmobile.apps.android.project import MAIN
from leafmobile.apps.android.tools import run_tool
from leafmobile.util.programs import ProgramError

# As in android_demo/app/build.gradle.
JAVA_PACKAGE = "org.leafmobile.app"
MIN_SDK, TARGET_SDK = 26, 36

TOOLS = ["java", "javac", "keytool", "aapt2", "zipalign", "apksigner"]
ABIS = ["arm64-v8a", "armeabi-v7a"]
RUNTIME_JARS = {"runtime.jar": RUNTIME, "runtime-api.jar": RUNTIME_API}


def runtime_alignment() -> int:
    """Only 64-bit phones have pages above 4 KB."""
    return page_alignment(native_library("arm64-v8a"))


def native_library(abi: str) -> bytes:
    return _member(RUNTIME.fetch(), f"jni/{abi}/libtensorflowlite_jni.so")


def app_id_of(apk: Path) -> str | None:
    """None for a file that is no app."""
    try:
        return run_tool("aapt2", "dump", "packagename", apk.absolute(), folder=apk.parent).strip()
    except ProgramError:
        return None


def build_unsigned(project: Path, app_id: str) -> Path:
    """Works in the project's folder. The tools get no name or path that the user chose."""
    platform = PLATFORM.fetch()
    for name, artifact in RUNTIME_JARS.items():
        (project / name).write_bytes(_member(artifact.fetch(), "classes.jar"))
    linked = _link_resources(project, app_id, platform)
    additions = {
        "classes.dex": _compile(project, platform).read_bytes(),
        "assets/tensorflow-lite-license.txt": _member(RUNTIME.fetch(), "LICENSE"),
        **{f"lib/{abi}/libtensorflowlite_jni.so": native_library(abi) for abi in ABIS},
    }
    _add(linked, additions)
    run_tool("zipalign", 4, linked.name, "app.apk", folder=project)
    return project / "app.apk"


def _link_resources(project: Path, app_id: str, platform: Path) -> Path:
    source = (project / MAIN / "AndroidManifest.xml").read_text(encoding="utf-8")
    manifest = ElementTree.fromstring(source.replace("${applicationId}", app_id))
    manifest.set("package", app_id)
    ElementTree.register_namespace("android", "http://schemas.android.com/apk/res/android")
    ElementTree.ElementTree(manifest).write(project / "AndroidManifest.xml")
    run_tool("aapt2", "compile", "--dir", MAIN / "res", "-o", "resources.zip", folder=project)
    run_tool(
        "aapt2",
        *["link", "resources.zip", "-I", platform, "-A", MAIN / "assets", "-o", "linked.apk"],
        *["--manifest", "AndroidManifest.xml", "--java", "generated", "--custom-package", JAVA_PACKAGE],
        *["--min-sdk-version", MIN_SDK, "--target-sdk-version", TARGET_SDK],
        *["--version-code", 1, "--version-name", 1],
        folder=project,
    )
    return project / "linked.apk"


def _compile(project: Path, platform: Path) -> Path:
    sources = sorted(path.relative_to(project) for path in project.rglob("*.java"))
    class_path = os.pathsep.join([str(platform), *RUNTIME_JARS])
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
        *["--output=classes.dex", "classes", *RUNTIME_JARS],
        folder=project,
    )
    return project / "classes.dex"


def _add(apk: Path, files: Mapping[str, bytes]) -> None:
    """Compressed, libraries too: the phone unpacks them, so their place in the zip needs no alignment."""
    with zipfile.ZipFile(apk, "a") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=9)


def _member(archive: Path, name: str) -> bytes:
    with zipfile.ZipFile(archive) as opened:
        return opened.read(name)
