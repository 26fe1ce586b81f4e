"""The key that signs an APK. A phone takes an update only if it is signed with the same one."""

import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from filelock import FileLock

from leafmobile.apps.android.tools import run_tool
from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file
from leafmobile.util.programs import ProgramError
from leafmobile.util.progress import note

PASSWORD_VARIABLE = "LEAFMOBILE_KEY_PASSWORD"
_STORE, _PASSWORD = "key.p12", "password"


@dataclass(frozen=True)
class Key:
    store: Path
    password: str = field(repr=False)
    alias: str | None = None

    @classmethod
    def given(cls, store: Path, alias: str | None) -> Self:
        if not store.is_file():
            raise InputError(f"There is no keystore {store}. Mend --key, or leave it out to use your own.")
        if PASSWORD_VARIABLE not in os.environ:
            raise InputError(f"Put the password of {store} in the environment variable {PASSWORD_VARIABLE}.")
        return cls(store.absolute(), os.environ[PASSWORD_VARIABLE], alias)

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
        return cls(folder / _STORE, (folder / _PASSWORD).read_text().strip())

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
            raise InputError(
                f"Cannot sign with {self.store} ({error.cause}). Check its password, and --key-alias."
            ) from error


def key_folder() -> Path:
    """With the user's data, since a cache may be emptied and a project may be published."""
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (data if data.is_absolute() else Path.home() / ".local" / "share") / "leafmobile" / "android-key"


def _make_key(folder: Path) -> None:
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
