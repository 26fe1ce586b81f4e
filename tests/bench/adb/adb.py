"""A stand-in for adb, with the commands and messages of version 1.0.41. What is pushed runs under QEMU.

The folder that PRETEND_PHONES names has `devices`, the list that adb prints, and the phone's own files.
With a file `unplug`, the phone goes away at the first call that contains its text.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HOME = Path(os.environ["PRETEND_PHONES"])
SCRATCH, LOADER = "/data/local/tmp", " lib/ld-linux-aarch64.so.1 --library-path"


def on_host(text):
    return text.replace(SCRATCH, str(HOME / "tmp"))


def shell(command):
    # With no -L, QEMU offers no Arm library of this machine, so all that it needs must have been pushed.
    qemu = f" {shlex.quote(os.environ.get('PRETEND_QEMU', 'false'))} -cpu cortex-a55"
    programs = f"getprop() {{ cat '{HOME}/getprop'; }}; dumpsys() {{ cat \"{HOME}/dumpsys-$1\"; }}; "
    script = programs + on_host(command).replace(LOADER, qemu + LOADER)
    return subprocess.run(["/bin/sh", "-c", script], env={"PATH": os.defpath}).returncode


def main(arguments):
    if (HOME / "unplug").exists() and (HOME / "unplug").read_text() in " ".join(arguments):
        (HOME / "devices").write_text("")
    listing = (HOME / "devices").read_text()
    match arguments:
        case ["devices"]:
            print("* daemon not running; starting now at tcp:5037", file=sys.stderr)
            print(f"List of devices attached\n{listing}")
        case ["-s", serial, *_] if f"{serial}\tdevice" not in listing.splitlines():
            return f"error: device '{serial}' not found"
        case ["-s", _, "shell", command]:
            return shell(command)
        case ["-s", _, "push", source, destination] if destination.startswith(f"{SCRATCH}/"):
            # Like adb, it copies a folder into a destination that exists, and a link as a link.
            target = Path(on_host(destination))
            shutil.copytree(source, target / Path(source).name if target.exists() else target, symlinks=True)
        case ["-s", _, "pull", source, destination]:
            if not Path(on_host(source)).exists():
                return f"adb: error: remote object '{source}' does not exist"
            shutil.copyfile(on_host(source), destination)
        case _:
            return f"adb: unknown command {arguments}"


sys.exit(main(sys.argv[1:]))
