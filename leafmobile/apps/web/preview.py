"""Showing a web app on this computer alone."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from leafmobile.apps.web.site import MEDIA_TYPES
from leafmobile.util.errors import InputError

LOOPBACK = "127.0.0.1"


class _Handler(SimpleHTTPRequestHandler):
    # Windows' registry can call a script plain text, and a browser then refuses it.
    extensions_map = MEDIA_TYPES

    def log_message(self, format: str, *args: object) -> None:
        """A visit is some eighty requests, which would bury the address."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # a browser opens more connections at once than the default of 5


def preview_server(folder: Path, port: int = 0) -> ThreadingHTTPServer:
    """A server that is bound but not yet serving. Port 0 takes any free one."""
    try:
        return _Server((LOOPBACK, port), partial(_Handler, directory=str(folder)))
    except OSError as error:
        raise InputError(f"Cannot serve on port {port} ({error.strerror}). Give --port another.") from error
