"""The files that android_demo/app/build.gradle reads, so that Gradle builds an update of our own APK."""

import json
from pathlib import Path

from leafmobile.apps.android.key import Key
from leafmobile.apps.android.release import Release
from leafmobile.apps.android.runtime import Runtime
from leafmobile.util.files import write_file

_PROPERTIES = "gradle.properties"


def write_settings(
    project: Path, release: Release, key: Key, runtime: Runtime | None, *, clock: bool
) -> None:
    """With `clock`, each of Gradle's builds takes a new version code, as ours do."""
    properties = {
        "appId": release.app_id,
        "versionCode": release.version_code,
        "versionFromClock": str(clock).lower(),
    }
    write_file(project / _PROPERTIES, "".join(f"{name}={value}\n" for name, value in properties.items()))
    signing = {"store": key.store, "alias": key.certificate.alias, "password_file": key.password_file}
    write_file(project / "signing.json", json.dumps(signing, indent=2, default=str) + "\n")
    for index, archive in enumerate(runtime.archives if runtime else []):
        write_file(project / "app" / "libs" / f"runtime-{index}.aar", archive.read_bytes())


def read_identity(project: Path) -> dict[str, str | int]:
    properties = dict(line.split("=", 1) for line in (project / _PROPERTIES).read_text().splitlines())
    return {"app_id": properties["appId"], "version_code": int(properties["versionCode"])}
