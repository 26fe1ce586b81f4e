"""Downloading a package with npm, which knows the user's registry, proxies and certificates."""

import asyncio
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from leafmobile.util.errors import InputError, LeafmobileError, first_line
from leafmobile.util.extras import how_to_install
from leafmobile.util.programs import ProgramError, run_program
from leafmobile.util.progress import console, note

_NEEDS_CONNECTION = "The first build needs a connection; check yours"


def download_package(spec: str) -> bytes:
    """The tarball of `name@version`. Nothing in it is installed or run."""
    with TemporaryDirectory(prefix="leafmobile-npm-") as scratch:
        folder, path = Path(scratch), os.environ.get("PATH", "")
        if not shutil.which("npm"):
            node = _install_node(folder / "node")
            path = os.pathsep.join([str(node / "bin"), str(node), path])  # Windows has no bin
        # npm obeys the .npmrc of the nearest project at or above its folder, and anyone can write to /tmp.
        (folder / "package.json").write_text("{}")
        note(f"Fetching {spec}.")
        try:
            run_program(
                Path(shutil.which("npm", path=path) or "npm"),
                *["pack", "--ignore-scripts", "--loglevel=error", spec],
                folder=folder,
                environment={**os.environ, "PATH": path},
                complaint=lambda stderr, _: stderr.strip().partition("\n")[0],
            )
        except ProgramError as error:
            raise LeafmobileError(
                f"npm could not fetch {spec} ({error.cause}). {_NEEDS_CONNECTION}, and npm's settings."
            ) from error
        return next(folder.glob("*.tgz")).read_bytes()


def _install_node(folder: Path) -> Path:
    """A Node from conda-forge, for a user who has none. It is thrown away after this one download."""
    try:
        import rattler
        from rattler.exceptions import GatewayError, InstallerError, SolverError
    except ImportError as error:
        raise InputError(f"Fetching the web app's runtime needs npm. {how_to_install('web')}") from error

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            ["nodejs"],
            gateway=rattler.Gateway(cache_dir=folder / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            folder / "prefix",
            cache_dir=folder / "packages",
            execute_link_scripts=False,
            show_progress=console.is_terminal,
        )

    note("Fetching npm from conda-forge, to use it once.")
    try:
        asyncio.run(install())
    except (GatewayError, InstallerError, SolverError) as error:
        raise LeafmobileError(f"Could not fetch npm ({first_line(error)}). {_NEEDS_CONNECTION}.") from error
    return folder / "prefix"
