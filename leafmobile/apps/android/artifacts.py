"""What the build takes from Maven Central: pinned, checksummed, and kept in the user's cache."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from leafmobile.apps.android.tools import require_tools, run_tool
from leafmobile.apps.downloads import fetch_pinned
from leafmobile.util.errors import LeafmobileError
from leafmobile.util.programs import ProgramError, cache_folder
from leafmobile.util.progress import note

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"


@dataclass(frozen=True)
class Artifact:
    coordinates: str
    """group:name:version:type"""
    sha256: str

    @property
    def file_name(self) -> str:
        _, name, version, suffix = self.coordinates.split(":")
        return f"{name}-{version}.{suffix}"

    def fetch(self) -> Path:
        """Its place in the cache. A copy that is missing or damaged there is fetched anew."""
        remedy = "Delete it from Maven's own repository (~/.m2), and check your mirror."
        return fetch_pinned(cache_folder("android") / self.file_name, self.sha256, self._download, remedy)

    def _download(self) -> bytes:
        """Maven knows the user's mirrors, proxies and certificates."""
        require_tools(["mvn"])
        note(f"Fetching {self.coordinates}.")
        with TemporaryDirectory(prefix="leafmobile-maven-") as scratch:
            # Maven obeys the nearest .mvn at or above its folder, and anyone can make one in /tmp.
            Path(scratch, ".mvn").mkdir()
            request = [_COPY, f"-Dartifact={self.coordinates}", "-DoutputDirectory=."]
            try:
                run_tool("mvn", "--batch-mode", "--quiet", *request, folder=Path(scratch))
            except ProgramError as error:
                raise LeafmobileError(
                    f"Maven could not fetch {self.coordinates} ({error.cause}). "
                    "The first build needs a connection; check yours, and Maven's settings."
                ) from error
            return Path(scratch, self.file_name).read_bytes()


RUNTIME_NAME = "TensorFlow Lite 2.16.1"
RUNTIME = Artifact(
    "org.tensorflow:tensorflow-lite:2.16.1:aar",
    "34b065817e294e7dd3569504e8b9454938ceae453b6a459da54d5f6e45d3c94e",
)
RUNTIME_API = Artifact(
    "org.tensorflow:tensorflow-lite-api:2.16.1:aar",
    "885b95bc9e47a4aa5cf8e71523aed9b05e397cfef1ea09773f13fea8b649fcee",
)
# The oldest Android that the app runs on, so that a call or an attribute which it lacks does not compile.
PLATFORM = Artifact(
    "org.robolectric:android-all:8.0.0_r4-robolectric-r1:jar",
    "3707dc100381e3bbcc57b85255fd313ae20875fc65cf3130c47e86f044ad77f0",
)
DEXER = Artifact(
    "com.jakewharton.android.repackaged:dalvik-dx:16.0.1:jar",
    "1e4b645628e3bdb097b5331d669e177ef235a551582a8c646dbe36865e541907",
)
