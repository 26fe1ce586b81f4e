"""Stand-ins for a LiteRT archive, made from the pinned runtime's."""

import struct
import zipfile
from pathlib import Path

from leafmobile.apps.android.artifacts import RUNTIME

ARM_64 = "jni/arm64-v8a/libtensorflowlite_jni.so"


def write_archive(path: Path, alignment: int = 4096, changes: dict[str, bytes | None] | None = None) -> Path:
    """Its Arm library only claims the alignment. A change to None leaves a file out."""
    with zipfile.ZipFile(RUNTIME.fetch()) as pinned:
        files = {name: pinned.read(name) for name in pinned.namelist()}
    library = bytearray(files[ARM_64])
    table, entry_size, entries = struct.unpack_from("<Q14xHH", library, 32)
    for entry in range(entries):
        struct.pack_into("<Q", library, table + entry * entry_size + 48, alignment)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (files | {ARM_64: bytes(library)} | (changes or {})).items():
            if content is not None:
                archive.writestr(name, content)
    return path
