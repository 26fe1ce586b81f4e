"""The runtime that goes into the app: the pinned TensorFlow Lite, or a LiteRT that the user downloaded."""

import re
import struct
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from leafmobile.apps.android.alignment import page_alignment
from leafmobile.apps.android.artifacts import RUNTIME, RUNTIME_API, RUNTIME_NAME
from leafmobile.util.errors import InputError, first_line

_ARM_64 = "arm64-v8a"
_PHONE_ABIS = [_ARM_64, "armeabi-v7a"]
_INTERPRETER, _TENSOR = "org/tensorflow/lite/Interpreter.class", "org/tensorflow/lite/Tensor.class"


@dataclass(frozen=True)
class Runtime:
    name: str
    archives: list[Path]
    """The .aar with the native libraries, then that of its Java interfaces where they come apart."""
    members: Mapping[str, bytes] = field(repr=False)
    """Of the first archive."""
    classes: Mapping[str, bytes] = field(repr=False)

    @classmethod
    def pinned(cls) -> Self:
        return cls._of(RUNTIME_NAME, [RUNTIME.fetch(), RUNTIME_API.fetch()])

    @classmethod
    def given(cls, archive: Path) -> Self:
        if not archive.is_file():
            raise InputError(f"There is no {archive}. Give --runtime LiteRT's .aar file.")
        runtime = cls._of(archive.name, [archive])
        if _INTERPRETER not in runtime.classes or not runtime.libraries(_ARM_64):
            raise InputError(
                f"{archive} lacks the Interpreter class or a library for {_ARM_64}. "
                "Give --runtime the archive of com.google.ai.edge.litert:litert, such as litert-1.4.0.aar."
            )
        try:
            runtime.page_alignment()
        except (struct.error, ValueError) as error:
            raise InputError(f"A library in {archive} is damaged. Download it again.") from error
        if _TENSOR in runtime.classes:
            return runtime
        return cls._of(archive.name, [archive, _api_archive(archive, runtime.classes)])

    @classmethod
    def _of(cls, name: str, archives: list[Path]) -> Self:
        contents = [_unpacked(archive) for archive in archives]
        classes = {path: code for _, own in contents for path, code in own.items()}
        return cls(name, archives, contents[0][0], classes)

    @property
    def is_pinned(self) -> bool:
        return self.name == RUNTIME_NAME

    @property
    def abis(self) -> list[str]:
        return [abi for abi in _PHONE_ABIS if self.libraries(abi)]

    def libraries(self, abi: str) -> dict[str, bytes]:
        """By file name."""
        found = (re.fullmatch(rf"jni/{abi}/(\w[\w.+-]*\.so)", name) for name in self.members)
        return {match[1]: self.members[match[0]] for match in found if match}

    def page_alignment(self) -> int:
        """The least among its 64-bit libraries, since only 64-bit phones have pages above 4 KB."""
        return min(map(page_alignment, self.libraries(_ARM_64).values()))


def _unpacked(archive: Path) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Its files, and the classes of the Interpreter API. The others would need Kotlin's library."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = {name: opened.read(name) for name in opened.namelist()}
            with opened.open("classes.jar") as file, zipfile.ZipFile(file) as jar:
                ours = [name for name in jar.namelist() if re.fullmatch(r"org/tensorflow/.+\.class", name)]
                return members, {name: jar.read(name) for name in ours}
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise InputError(
            f"{archive} is damaged, or not an Android archive ({first_line(error)}). Download it again."
        ) from error


def _api_archive(archive: Path, classes: Mapping[str, bytes]) -> Path:
    """The interfaces must be those that the classes were compiled with."""
    release = re.match(r"(.+?)(-\d+(?:\.\d+)+)", archive.name)
    beside = archive.with_name(f"{release[1]}-api{release[2]}.aar" if release else f"{archive.stem}-api.aar")
    if beside.is_file():
        return beside
    if classes == _unpacked(RUNTIME.fetch())[1]:
        return RUNTIME_API.fetch()
    raise InputError(
        f"{archive} needs the archive of its Java interfaces. Download the same version of "
        f"com.google.ai.edge.litert:litert-api, and put it at {beside}."
    )
