// How large a photo is by its header, so that one that would cost a phone the tab is never decoded.
import { ascii, tiffNumber, viewOf } from "./bytes.js";
/** @import { Bytes } from "./bytes.js" */

const TIFF = { width: 256, height: 257 };
/** The boxes of a HEIC or AVIF that lead to its sizes, with the length of each one's header. */
const PARENT_BOXES = new Map(Object.entries({ meta: 12, iprp: 8, ipco: 8 }));

/**
 * Of a WebP, HEIC, AVIF, TIFF, GIF or BMP, and otherwise 0. container.js reads a JPEG's and a PNG's.
 * @param {Bytes} bytes
 */
export function pixelCount(bytes) {
  const [start, view] = [ascii(bytes, 0, 12), viewOf(bytes)];
  if (/^RIFF.{4}WEBP/s.test(start)) return webpPixels(bytes);
  if (/^.{4}ftyp/s.test(start)) return heifPixels(bytes);
  if (/^(II\*|MM.\*)/s.test(start))
    return (tiffNumber(bytes, TIFF.width) ?? 0) * (tiffNumber(bytes, TIFF.height) ?? 0);
  if (start.startsWith("GIF8")) return view.getUint16(6, true) * view.getUint16(8, true);
  if (start.startsWith("BM")) return Math.abs(view.getInt32(18, true) * view.getInt32(22, true));
  return 0;
}

/**
 * The first chunk has the size: the extended header, or else the lossless or the lossy picture.
 * @param {Bytes} bytes
 */
function webpPixels(bytes) {
  const [type, view] = [ascii(bytes, 12, 4), viewOf(bytes)];
  /** @type {(at: number, shift: number, count: number) => number} */
  const bits = (at, shift, count) => (view.getUint32(at, true) >>> shift) % 2 ** count;
  if (type === "VP8X") return (1 + bits(24, 0, 24)) * (1 + bits(26, 8, 24));
  if (type === "VP8L") return (1 + bits(21, 0, 14)) * (1 + bits(21, 14, 14));
  return bits(26, 0, 14) * bits(26, 16, 14);
}

/**
 * The photo, its tiles and its thumbnail each have an `ispe` box with their size. The largest counts.
 * @param {Bytes} boxes
 * @returns {number}
 */
function heifPixels(boxes) {
  const view = viewOf(boxes);
  let most = 0;
  for (let at = 0; at + 8 <= boxes.length;) {
    const [length, type] = [view.getUint32(at), ascii(boxes, at + 4, 4)];
    // A length of 0 means the rest of the file, and 1 that the length follows in 64 bits.
    const end =
      length === 0 ? boxes.length : at + (length === 1 ? Number(view.getBigUint64(at + 8)) : length);
    const header = PARENT_BOXES.get(type);
    if (header) most = Math.max(most, heifPixels(boxes.subarray(at + header, end)));
    if (type === "ispe") most = Math.max(most, view.getUint32(at + 12) * view.getUint32(at + 16));
    at = Math.max(end, at + 8);
  }
  return most;
}
