"""Finding the phone and talking to it. Every call of adb is made here."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from leafmobile.util.errors import InputError, LeafmobileError
from leafmobile.util.programs import ProgramError, run_program

_REMEDIES = {
    "unauthorized": "has not authorised this computer. Unlock it, and allow USB debugging when it asks.",
    "authorizing": "is still being authorised. Unlock it, and try again.",
    "offline": "is offline. Plug it in again.",
    "no permissions": "may not be opened by your account. Join the group plugdev, or add a udev rule for it.",
}


class DisconnectedError(LeafmobileError):
    """The phone went away while it was in use."""


@dataclass(frozen=True)
class Phone:
    adb: Path
    serial: str

    @classmethod
    def find(cls, serial: str | None) -> Self:
        """With no serial, the one that ANDROID_SERIAL names, or else the only one."""
        adb, serial = _find_adb(), serial or os.environ.get("ANDROID_SERIAL")
        states = _states(adb)
        if not states:
            raise InputError(
                "No phone is attached. Plug one in, and switch on USB debugging in its settings."
            )
        if serial and serial not in states:
            raise InputError(f"No phone {serial} is attached. Choose from {_as_devices(states)}.")
        if not serial and len(states) > 1:
            raise InputError(f"{len(states)} phones are attached. Choose one: {_as_devices(states)}.")
        serial = serial or next(iter(states))
        if (state := states[serial]) != "device":
            remedy = next((text for name, text in _REMEDIES.items() if state.startswith(name)), None)
            raise InputError(f"The phone {serial} {remedy or f'is in {state} mode. Start Android on it.'}")
        return cls(adb, serial)

    def shell(self, command: str) -> str:
        return self._run("shell", command)

    def push(self, source: Path, destination: str) -> None:
        """A folder becomes `destination`, which must not exist yet."""
        self._run("push", source, destination)

    def pull(self, source: str, destination: Path) -> None:
        self._run("pull", source, destination)

    def properties(self) -> dict[str, str]:
        return dict(re.findall(r"^\[(.+?)\]: \[(.+?)\]\s*$", self.shell("getprop"), re.MULTILINE))

    def battery_celsius(self) -> float | None:
        """The one temperature that every phone gives without root."""
        with suppress(ProgramError):
            if tenths := re.search(r"^\s*temperature: (-?\d+)", self.shell("dumpsys battery"), re.MULTILINE):
                return int(tenths[1]) / 10
        return None

    def _run(self, *arguments: object) -> str:
        try:
            return run_program(self.adb, "-s", self.serial, *arguments, complaint=_last_line)
        except ProgramError as error:
            if _states(self.adb).get(self.serial) != "device":
                raise DisconnectedError(
                    f"The phone {self.serial} was disconnected. Plug it in again, and repeat the command."
                ) from error
            raise


def _find_adb() -> Path:
    sdk = os.environ.get("ANDROID_HOME")
    found = shutil.which("adb") or (sdk and shutil.which("adb", path=Path(sdk, "platform-tools")))
    if not found:
        raise InputError(
            "adb is not installed. Install Android's platform tools, such as Debian's package adb."
        )
    return Path(found)


def _states(adb: Path) -> dict[str, str]:
    """By serial. The heading, and what adb says as it starts its server, have no tab."""
    lines = run_program(adb, "devices").splitlines()
    return dict(line.strip().split("\t", 1) for line in lines if "\t" in line.strip())


def _as_devices(states: dict[str, str]) -> str:
    return ", ".join(f"--device adb:{serial}" for serial in states)


def _last_line(stderr: str, stdout: str) -> str:
    """Some versions of adb print the errors of `push` and `pull` to stdout."""
    return (stderr.strip() or stdout.strip()).rpartition("\n")[2]
