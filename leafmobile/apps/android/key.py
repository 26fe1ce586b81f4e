"""The key that signs an APK. A phone takes an update only if it is signed with the same one."""

import base64
import hashlib
import os
import re
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from filelock import FileLock

from leafmobile.apps.android.tools import require_tools, run_tool
from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file
from leafmobile.util.programs import ProgramError
from leafmobile.util.progress import note

PASSWORD_VARIABLE = "LEAFMOBILE_KEY_PASSWORD"
_STORE, _PASSWORD = "key.p12", "password"
_PRIVATE_KEY = re.compile(
    r"Alias name: (.*)\n.*\nEntry type: PrivateKeyEntry[^-]+-+BEGIN CERTIFICATE-+([^-]+)"
)


class Certificate(NamedTuple):
    alias: str
    sha256: str


@dataclass(frozen=True)
class Key:
    store: Path
    password: str = field(repr=False)
    alias: str | None = None
    password_file: Path | None = None
    """None where the password comes from the environment."""

    @classmethod
    def given(cls, store: str | Path | None, alias: str | None) -> Self | None:
        if not store:
            if alias:
                raise InputError("--key-alias names a key in the keystore of --key. Give both, or neither.")
            return None
        if not Path(store).is_file():
            raise InputError(f"There is no keystore {store}. Mend --key, or leave it out to use your own.")
        if PASSWORD_VARIABLE not in os.environ:
            raise InputError(f"Put the password of {store} in the environment variable {PASSWORD_VARIABLE}.")
        return cls(Path(store).absolute(), os.environ[PASSWORD_VARIABLE], alias)

    @classmethod
    def of_user(cls) -> Self:
        """Made on first use, and never again."""
        folder = key_folder()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _make_key(folder)
                note(f"Made your signing key in {folder}. Keep a copy: updates to your apps need it.")
        for name in (_STORE, _PASSWORD):
            if not (folder / name).is_file():
                raise InputError(
                    f"Your signing key has lost {folder / name}. Restore it from a copy, "
                    "or move the folder away to get a new key, which cannot update installed apps."
                )
        return cls(folder / _STORE, (folder / _PASSWORD).read_text().strip(), None, folder / _PASSWORD)

    @cached_property
    def certificate(self) -> Certificate:
        """Of the key that signs. Reading it also checks the password."""
        require_tools(["keytool"])
        try:
            listing = run_tool(
                "keytool",
                *["-J-Duser.language=en", "-list", "-rfc", "-keystore", self.store],
                *["-storepass:env", PASSWORD_VARIABLE, *(["-alias", self.alias] if self.alias else [])],
                folder=self.store.parent,
                environment={PASSWORD_VARIABLE: self.password},
            )
        except ProgramError as error:
            raise self._unusable(error.cause) from error
        keys = _PRIVATE_KEY.findall(listing)
        if len(keys) != 1:
            raise self._unusable(f"it holds {len(keys)} private keys")
        alias, encoded = keys[0]
        return Certificate(alias, hashlib.sha256(base64.b64decode(encoded)).hexdigest())

    def sign(self, apk: Path) -> None:
        alias = ["--ks-key-alias", self.alias] if self.alias else []
        try:
            run_tool(
                "apksigner",
                *["sign", "--ks", self.store, "--ks-pass", f"env:{PASSWORD_VARIABLE}"],
                *[*alias, "--v1-signing-enabled", "false", apk.name],  # v1 is for Android 6 and older
                folder=apk.parent,
                environment={PASSWORD_VARIABLE: self.password},
            )
        except ProgramError as error:
            raise self._unusable(error.cause) from error

    def _unusable(self, cause: str) -> InputError:
        return InputError(f"Cannot sign with {self.store} ({cause}). Check its password, and --key-alias.")


def key_folder() -> Path:
    """With the user's data, since a cache may be emptied and a project may be published."""
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (data if data.is_absolute() else Path.home() / ".local" / "share") / "leafmobile" / "android-key"


def _make_key(folder: Path) -> None:
    require_tools(["keytool"])
    password = secrets.token_urlsafe(24)
    # Only its owner can enter a temporary folder, so the key is at no time open to others.
    with TemporaryDirectory(prefix=".unfinished-key-", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir(mode=0o700)
        run_tool(
            "keytool",
            *["-genkeypair", "-keystore", _STORE, "-storetype", "PKCS12"],
            *["-storepass:env", PASSWORD_VARIABLE, "-alias", "leafmobile", "-dname", "CN=leafmobile user"],
            *["-keyalg", "RSA", "-keysize", 2048, "-validity", 50 * 365],
            folder=draft,
            environment={PASSWORD_VARIABLE: password},
        )
        write_file(draft / _PASSWORD, password)
        for file in draft.iterdir():
            file.chmod(0o600)
        draft.rename(folder)
