"""The outside programs that build an APK."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from leafmobile.util.errors import InputError
from leafmobile.util.programs import run_program

_JDK = "default-jdk-headless"
DEBIAN_PACKAGES = {
    "java": _JDK,
    "javac": _JDK,
    "keytool": _JDK,
    "mvn": "maven",
    "aapt2": "aapt",
    "zipalign": "zipalign",
    "apksigner": "apksigner",
}

# These programs end before a JVM's optimising compiler has paid for itself.
_SHORT_LIVED_JVM = "-XX:TieredStopAtLevel=1"


def require_tools(tools: Iterable[str]) -> None:
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        packages = " ".join(dict.fromkeys(DEBIAN_PACKAGES[tool] for tool in missing))
        raise InputError(
            f"Building the app needs {', '.join(missing)} on the PATH. They come with a JDK, Maven and the "
            f"Android SDK's build-tools; on Debian or Ubuntu, run: sudo apt-get install {packages}"
        )


def run_tool(tool: str, *arguments: object, folder: Path, environment: Mapping[str, str] = {}) -> str:
    """What the tool prints. A secret goes in `environment`, since all users can read a command line."""
    java_options = f"{_SHORT_LIVED_JVM} {os.environ.get('JAVA_TOOL_OPTIONS', '')}"
    return run_program(
        Path(shutil.which(tool) or tool),  # on Windows, some are batch files
        *arguments,
        folder=folder,
        environment={**os.environ, "JAVA_TOOL_OPTIONS": java_options, **environment},
        complaint=_first_complaint,
    )


def _first_complaint(stderr: str, stdout: str) -> str:
    """A JVM ends on a stack trace, and Maven complains on stdout."""
    output = f"{stderr}\n{stdout}"
    lines = [line.strip() for line in output.splitlines() if line.strip() and "JAVA_TOOL_OPTIONS" not in line]
    complaints = [line for line in lines if re.search("error|exception", line, re.IGNORECASE)]
    return next(iter(complaints or lines), "")
