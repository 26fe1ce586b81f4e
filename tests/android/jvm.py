"""The app's own classes and resources on a desktop JVM, with the Android runtime's own x86-64 library."""

import json
import os
import platform
import shutil
import subprocess
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from leafmobile.apps.android.apk import (
    JAVA_PACKAGE,
    RUNTIME_JARS,
    TOOLS,
    build_unsigned,
    native_library,
    runtime_alignment,
)
from leafmobile.apps.android.artifacts import PLATFORM
from leafmobile.apps.android.project import MAIN, Brand, write_project
from leafmobile.data.photos import read_pixels

HERE = Path(__file__).parent
ROBOLECTRIC = HERE.parents[1] / "build" / "robolectric"
SNIPPET_PAGE = HERE.parents[1] / "docs" / "using-the-file.md"
OLDEST, NEWEST = 26, 35  # Robolectric's Android 16 needs Java 21

QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
OPENED_TO_ROBOLECTRIC = ["java.io", "java.lang", "java.nio", "java.util", "jdk.internal.access"]


def missing_tool() -> str | None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return "Linux on x86-64"
    if not (ROBOLECTRIC / "platforms").is_dir():
        return "Robolectric; run `make test-tools`"
    return next((tool for tool in [*TOOLS, "mvn", "gcc", "dexdump"] if not shutil.which(tool)), None)


class AppOnJvm:
    def __init__(self, model: Path, brand: Brand, folder: Path) -> None:
        self.folder, self.project, self.libraries = folder, folder / "project", folder / "native"
        write_project(self.project, model, brand, runtime_alignment())
        shutil.copyfile(model, self.project / MAIN / "assets" / "model-int8.tflite")  # the snippet's name
        self.apk = build_unsigned(self.project, brand.app_id)
        self.class_path = [folder / "tests", *(self.project / name for name in ["classes", *RUNTIME_JARS])]
        self._install_runtime()
        self._install_robolectric()
        self._compile_tests()

    def plain(self, *arguments: object, with_runtime: bool = True) -> Any:
        """What Plain.java prints. The platform's jar is there for its org.json alone."""
        options = [f"-Djava.library.path={self.libraries}"] if with_runtime else []
        class_path = _joined([*self.class_path, PLATFORM.fetch()])
        command = ["java", *QUICK_START, *options, "-cp", class_path, f"{JAVA_PACKAGE}.Plain", *arguments]
        return json.loads(self._run(*command, LD_LIBRARY_PATH=self.libraries if with_runtime else "").stdout)

    def robolectric(self, sdk: int, photos: Path, *tests: str) -> tuple[Path, str]:
        """The folder that the tests wrote to, and all that they printed."""
        out = self.folder / f"sdk-{sdk}"
        out.mkdir(exist_ok=True)
        (out / "robolectric.properties").write_text(f"sdk={sdk}\nqualifiers=w360dp-h720dp-xhdpi\n")
        properties = {
            "robolectric.offline": "true",
            "robolectric.dependency.dir": ROBOLECTRIC / "platforms",
            "robolectric.graphicsMode": "NATIVE",
            "robolectric.conscryptMode": "OFF",  # the app has no use for TLS
            "file.encoding": "UTF-8",
            "photos": photos,
            "out": out,
        }
        done = self._run(
            *["java", *QUICK_START, "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"],
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_TO_ROBOLECTRIC),
            *(f"-D{name}={value}" for name, value in properties.items()),
            *["-cp", _joined([out, *self._test_class_path()]), "org.junit.runner.JUnitCore"],
            *(f"{JAVA_PACKAGE}.{test}" for test in tests),
            check=False,
            LD_LIBRARY_PATH=self.libraries,
        )
        return out, done.stdout + done.stderr

    def _install_runtime(self) -> None:
        self.libraries.mkdir()
        (self.libraries / "libtensorflowlite_jni.so").write_bytes(native_library("x86_64"))
        (self.folder / "versions").write_text("LIBC {};")
        shim = ["-shared", "-fPIC", "-Wl,--version-script=versions", "-o", self.libraries / "libc.so"]
        self._run("gcc", HERE / "bionic.c", *shim, "-lm")
        for name in ["libm.so", "libdl.so", "liblog.so"]:
            (self.libraries / name).symlink_to("libc.so")

    def _install_robolectric(self) -> None:
        for archive in (ROBOLECTRIC / "dependency").glob("*.aar"):
            with zipfile.ZipFile(archive) as opened:
                (self.folder / f"{archive.stem}.jar").write_bytes(opened.read("classes.jar"))
        settings = self.folder / "tests" / "com" / "android" / "tools" / "test_config.properties"
        settings.parent.mkdir(parents=True)
        settings.write_text(
            f"android_resource_apk={self.apk.relative_to(self.folder)}\n"
            "android_merged_manifest=project/AndroidManifest.xml\n"
            f"android_merged_assets=project/{MAIN}/assets\n"
        )

    def _compile_tests(self) -> None:
        snippet = SNIPPET_PAGE.read_text(encoding="utf-8").partition("```java\n")[2].partition("```")[0]
        (self.folder / "Leaves.java").write_text(f"package {JAVA_PACKAGE};\n{snippet}", encoding="utf-8")
        # javac cannot read some of Robolectric's rewritten classes, so they only fill the oldest's gaps.
        class_path = _joined([PLATFORM.fetch(), *self._test_class_path()])
        self._run(
            *["javac", *(f"-J{option}" for option in QUICK_START), "-encoding", "UTF-8", "-proc:none"],
            *["-cp", class_path, "-d", "tests"],
            *["Leaves.java", *HERE.glob("java/**/*.java")],
        )

    def _test_class_path(self) -> list[Path]:
        (newest,) = ROBOLECTRIC.glob("platforms/*-15-*.jar")
        return [*self.class_path, *ROBOLECTRIC.glob("dependency/*.jar"), *self.folder.glob("*.jar"), newest]

    def _run(self, *command: object, check: bool = True, **variables: object) -> subprocess.CompletedProcess:
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(
            list(map(str, command)), cwd=self.folder, env=environment, capture_output=True, errors="replace"
        )
        if done.returncode and check:
            raise RuntimeError(done.stdout + done.stderr)
        return done


def pixel_difference(out: Path, photo: Path, size: int) -> int:
    """The most that a byte of the app's input, as ReadPhotos.java saved it, differs from leafmobile's."""
    ours = np.fromfile(out / f"{photo.name}.xrgb", np.uint8).reshape(size, size, 4)[..., 1:]
    return int(np.abs(ours.astype(int) - read_pixels(photo, size)).max())


def _joined(paths: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, paths))
