"""The largest memory page that a native library can be loaded on."""

import struct

LARGE_PAGE = 16384

_ELF_64 = b"\x7fELF\x02"
_LOAD = 1


def page_alignment(library: bytes) -> int:
    """Of a 64-bit little-endian ELF file: the least alignment among the segments that are loaded."""
    if not library.startswith(_ELF_64):
        raise ValueError("not a 64-bit ELF file")
    table, entry_size, entries = struct.unpack_from("<Q14xHH", library, 32)
    segments = (struct.unpack_from("<I44xQ", library, table + entry_size * each) for each in range(entries))
    return min(alignment for kind, alignment in segments if kind == _LOAD)
