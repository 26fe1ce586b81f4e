"""LiteRT.js, which runs the model in the browser: pinned, checksummed, and kept in the user's cache."""

import gzip
import tarfile
from typing import NamedTuple

from leafmobile.apps.downloads import fetch_pinned
from leafmobile.apps.web.npm import download_package
from leafmobile.util.programs import cache_folder

VERSION = "2.5.3"
RUNTIME_NAME = f"LiteRT.js {VERSION}"
_SHA256 = "a97660833e9e7e1063c95e12016718881240b14f7438728a2f62785e912d30fd"

# The other builds use relaxed SIMD, which Safari lacks, and whose results may vary with the processor.
_BUILD = "package/wasm/litert_wasm_compat_internal"
_API = "package/dist/index.js"

# The package's loader needs a bundler, cannot run in a module worker, and wakes the GPU for nothing.
_THEIR_LOADER = b'import { createWasmLib } from "@litertjs/wasm-utils";'
_OUR_LOADER = b"""
export async function start(options) {
  const liteRt = new LiteRt(await ModuleFactory(options));
  setGlobalLiteRt(liteRt);
  liteRt.setDefaultEnvironment(await Environment.create({ webGpuDevice: null }));
}
"""
_NOTICE = f"""\
// {RUNTIME_NAME}, by Google, under the Apache License 2.0: https://www.apache.org/licenses/LICENSE-2.0
// Changed by leafmobile: two of its files are joined into one module, and `start` replaces its loader.
""".encode()


class Runtime(NamedTuple):
    script: bytes
    """An ES module."""
    gzipped_wasm: bytes
    """Compressed here, because many static hosts would send all its 9 MB."""


def fetch_runtime() -> Runtime:
    tarball = fetch_pinned(
        cache_folder("web") / f"litertjs-core-{VERSION}.tgz",
        _SHA256,
        lambda: download_package(f"@litertjs/core@{VERSION}"),
        "Check npm's registry setting, and run `npm cache verify`.",
    )
    wanted = (_API, f"{_BUILD}.js", f"{_BUILD}.wasm")
    with tarfile.open(tarball) as archive:
        files = {
            member.name: file.read()
            for member in archive
            if member.name in wanted and (file := archive.extractfile(member))
        }
    api, glue, wasm = (files[name] for name in wanted)
    api = api.replace(_THEIR_LOADER, b"").partition(b"//# sourceMappingURL")[0]
    return Runtime(_NOTICE + glue + api + _OUR_LOADER, gzip.compress(wasm, compresslevel=7, mtime=0))
