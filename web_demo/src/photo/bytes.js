// Reading the headers of image files.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

const TIFF_LONG = 4;

/** @param {Bytes} bytes */
export function viewOf(bytes) {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/**
 * @param {Bytes} bytes
 * @param {number} start
 * @param {number} length
 */
export function ascii(bytes, start, length) {
  return String.fromCharCode(...bytes.subarray(start, start + length));
}

/**
 * A whole number from the first directory of a TIFF, which is also the format of EXIF.
 * @param {Bytes} tiff
 * @param {number} tag
 */
export function tiffNumber(tiff, tag) {
  const view = viewOf(tiff);
  try {
    const little = view.getUint16(0) === 0x4949;
    const directory = view.getUint32(4, little);
    for (let index = 0; index < view.getUint16(directory, little); index++) {
      const entry = directory + 2 + 12 * index;
      if (view.getUint16(entry, little) !== tag) continue;
      const isLong = view.getUint16(entry + 2, little) === TIFF_LONG;
      return isLong ? view.getUint32(entry + 8, little) : view.getUint16(entry + 8, little);
    }
  } catch {
    // Cameras often write odd EXIF, and the pixels are sound all the same.
  }
}
