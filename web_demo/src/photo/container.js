// Takes the metadata out of a JPEG, PNG or WebP before the browser decodes it.
//
// Browsers disagree on which formats' EXIF they obey, and on colour profiles, which training ignores. Some
// also fill in the rest of a file that is cut off, and the model would diagnose what is left.
import { ascii, tiffNumber, viewOf } from "./bytes.js";
/** @import { Bytes } from "./bytes.js" */

/**
 * @typedef {object} Container
 * @property {Blob} image The file without its EXIF and its colour profile.
 * @property {number} [orientation] EXIF's number for the turn that makes it upright.
 * @property {{ width: number, height: number }} [size] As stored, from a JPEG's or a PNG's header.
 */

const JPEG = { app1: 0xe1, app2: 0xe2, startOfScan: 0xda, end: 0xd9 };
const JPEG_FRAME_HEADERS = [0xc0, 0xc1, 0xc2, 0xc9, 0xca];
const PNG_COLOUR_CHUNKS = ["iCCP", "gAMA", "cHRM", "cICP"];
const WEBP_METADATA_FLAGS = 0b101000;
const EXIF_PREFIX = "Exif\0\0";
const EXIF_ORIENTATION = 0x0112;
const XMP_ORIENTATION = /tiff:Orientation(?:="|>)(\d)/;

/**
 * Throws a RangeError if the file is cut off. Gives null for any other format.
 * @param {Bytes} bytes
 * @returns {Container | null}
 */
export function readContainer(bytes) {
  if (ascii(bytes, 0, 2) === "\xff\xd8") return readJpeg(bytes);
  if (ascii(bytes, 0, 4) === "\x89PNG") return readPng(bytes);
  if (ascii(bytes, 0, 4) === "RIFF" && ascii(bytes, 8, 4) === "WEBP") return readWebp(bytes);
  return null;
}

/**
 * HEIC, AVIF and TIFF, which only some browsers read.
 * @param {Bytes} bytes
 */
export function isRareFormat(bytes) {
  return /^(.{4}ftyp(hei|mif|avi)|II\*|MM.\*)/s.test(ascii(bytes, 0, 12));
}

/** @param {Bytes} bytes */
function readJpeg(bytes) {
  const view = viewOf(bytes);
  const parts = [bytes.subarray(0, 2)];
  let orientation, xmpOrientation, size;
  let at = nextMarker(bytes, 2);
  while (bytes[at + 1] !== JPEG.startOfScan) {
    const marker = bytes[at + 1];
    const segment = bytes.subarray(at, at + 2 + view.getUint16(at + 2));
    if (marker === JPEG.app1 && ascii(segment, 4, 6) === EXIF_PREFIX) {
      orientation ??= exifOrientation(segment.subarray(4));
    }
    if (marker === JPEG.app1) xmpOrientation ??= XMP_ORIENTATION.exec(new TextDecoder().decode(segment))?.[1];
    if (JPEG_FRAME_HEADERS.includes(marker)) {
      size = { height: view.getUint16(at + 5), width: view.getUint16(at + 7) };
    }
    if (marker !== JPEG.app1 && marker !== JPEG.app2) parts.push(segment);
    at = nextMarker(bytes, at + segment.length);
  }
  // The end marker need not be last: phones append videos and depth maps.
  let end = at;
  while (bytes[end + 1] !== JPEG.end) end = nextMarker(bytes, end + 2);
  parts.push(bytes.subarray(at, end + 2));
  return { image: joined(parts, "image/jpeg"), orientation: orientation ?? Number(xmpOrientation), size };
}

/**
 * @param {Bytes} bytes
 * @param {number} from
 */
function nextMarker(bytes, from) {
  let at = bytes.indexOf(0xff, from);
  while (at >= 0 && (bytes[at + 1] === 0 || bytes[at + 1] === 0xff)) at = bytes.indexOf(0xff, at + 1);
  if (at < 0) throw new RangeError("The JPEG is cut off.");
  return at;
}

/** @param {Bytes} bytes */
function readPng(bytes) {
  const view = viewOf(bytes);
  const parts = [bytes.subarray(0, 8)];
  let orientation;
  for (let at = 8, type = ""; type !== "IEND";) {
    const chunk = bytes.subarray(at, at + 12 + view.getUint32(at));
    type = ascii(chunk, 4, 4);
    if (type === "eXIf") orientation = exifOrientation(chunk.subarray(8));
    else if (!PNG_COLOUR_CHUNKS.includes(type)) parts.push(chunk);
    at += chunk.length;
  }
  const size = { width: view.getUint32(16), height: view.getUint32(20) };
  return { image: joined(parts, "image/png"), orientation, size };
}

/** @param {Bytes} bytes Changed in place. */
function readWebp(bytes) {
  const view = viewOf(bytes);
  const end = 8 + view.getUint32(4, true);
  if (end > bytes.length) throw new RangeError("The WebP is cut off.");
  let orientation;
  for (let at = 12; at < end;) {
    const [type, length] = [ascii(bytes, at, 4), view.getUint32(at + 4, true)];
    if (type === "EXIF") orientation = exifOrientation(bytes.subarray(at + 8));
    // Decoders obey a chunk of metadata only if the header announces it.
    if (type === "VP8X") bytes[at + 8] &= ~WEBP_METADATA_FLAGS;
    at += 8 + length + (length % 2);
  }
  return { image: new Blob([bytes], { type: "image/webp" }), orientation };
}

/** @param {Bytes} exif */
function exifOrientation(exif) {
  return tiffNumber(ascii(exif, 0, 6) === EXIF_PREFIX ? exif.subarray(6) : exif, EXIF_ORIENTATION);
}

/**
 * Firefox cannot decode a blob that was made from several parts.
 * @param {Bytes[]} parts
 * @param {string} type
 */
function joined(parts, type) {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return new Blob([whole], { type });
}
