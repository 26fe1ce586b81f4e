"""`leafmobile web`."""

import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from leafmobile.cli.common import AsJson, print_json, print_line
from leafmobile.cli.guide import AppModelOption, GuideOption, IconOption, NameOption
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note


def web(
    out: Annotated[Path, typer.Option(help="A new folder, or one that this command wrote.")],
    model: AppModelOption = None,
    guide: GuideOption = None,
    icon: IconOption = None,
    name: NameOption = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then show it on this computer.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="For --serve. [default: any free one]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the app as a web page that works with no signal, for any static host."""
    from leafmobile.apps.web.job import build_web

    if port is not None and not serve:
        raise InputError("--port is the port of --serve. Give both, or neither.")
    app = build_web(model, out=out, guide=guide, icon=icon, name=name)
    if as_json:
        print_json(asdict(app))
    else:
        print_line(f"{app.path}  {app.compressed_bytes / 1e6:.2f} MB compressed")
        print_line(f"  {app.name}, in {', '.join(app.languages)}. Run by {app.runtime}.")
    if serve:
        _serve(app.path, port or 0)
    else:
        note("Next: copy the folder to any static host that has HTTPS. To try it here, add --serve.")


def _serve(folder: Path, port: int) -> None:
    from leafmobile.apps.web.preview import LOOPBACK, preview_server

    sys.stdout.flush()
    with preview_server(folder, port) as server, suppress(KeyboardInterrupt):
        note(f"Open http://{LOOPBACK}:{server.server_port}/ in a browser on this computer. Ctrl+C stops.")
        server.serve_forever()
