"""`build_web`: the web app with a model inside."""

import gzip
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from leafmobile.apps.icon import Icon
from leafmobile.apps.model import AppModel
from leafmobile.apps.texts import Texts
from leafmobile.apps.web.folder import require_replaceable, write_site
from leafmobile.apps.web.runtime import RUNTIME_NAME, fetch_runtime
from leafmobile.apps.web.site import site_files
from leafmobile.bench.own import OwnModel


@dataclass(frozen=True)
class WebApp:
    path: Path
    name: str
    languages: list[str]
    runtime: str
    bytes: int
    compressed_bytes: int
    """Its files with gzip, as most hosts send them."""


def build_web(
    model: str | Path | None = None,
    *,
    out: str | Path,
    guide: str | Path | None = None,
    icon: str | Path | None = None,
    name: str | None = None,
) -> WebApp:
    """Write the app around a run folder, an exported .tflite or the bundled model, for any static host."""
    source, folder = AppModel.open(model), Path(out)
    texts, picture = Texts.resolve(source.card, guide, name), Icon.open(icon)
    require_replaceable(folder)
    texts.note_missing()
    runtime = fetch_runtime()
    with TemporaryDirectory(prefix="leafmobile-web-") as scratch:
        tflite = source.as_tflite(Path(scratch))
        bench = OwnModel.open(tflite.path.name, tflite.path, Path(scratch)).result("web")
        files = site_files(tflite, asdict(bench), texts, picture, runtime)
    write_site(folder, files)
    return WebApp(
        path=folder,
        name=texts.name,
        languages=[language.tag for language in texts.languages],
        runtime=RUNTIME_NAME,
        bytes=sum(map(len, files.values())),
        compressed_bytes=sum(len(gzip.compress(content, compresslevel=6)) for content in files.values()),
    )
