// Writes a zip without compression, which JPEGs would not gain from.

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});
const VERSION = 20;
const NAMES_IN_UTF8 = 1 << 11;
const STORED = 0;
const FIRST_DOS_DATE = (1 << 5) | 1; // 1 January 1980; the table inside has the real times

/**
 * Holds one file at a time in the page's memory: the browser may keep blobs on disk.
 * @param {AsyncIterable<{ name: string, content: Uint8Array<ArrayBuffer> }>} files
 */
export async function writeZip(files) {
  const entries = [];
  const directory = [];
  let offset = 0;
  for await (const { name, content } of files) {
    const path = new TextEncoder().encode(name);
    const description = [
      u16(VERSION, NAMES_IN_UTF8, STORED, 0, FIRST_DOS_DATE),
      u32(crc32(content), content.length, content.length),
      u16(path.length, 0),
    ];
    const entry = new Blob([u32(0x04034b50), ...description, path, content]);
    entries.push(entry);
    directory.push(
      new Blob([u32(0x02014b50), u16(VERSION), ...description, u16(0, 0, 0), u32(0, offset), path])
    );
    offset += entry.size;
  }
  const listing = new Blob(directory);
  const end = [u32(0x06054b50), u16(0, 0, entries.length, entries.length), u32(listing.size, offset), u16(0)];
  return new Blob([...entries, listing, ...end], { type: "application/zip" });
}

// Typed arrays are little-endian on every phone, as a zip's numbers are.
const u16 = (/** @type {number[]} */ ...values) => Uint16Array.from(values);
const u32 = (/** @type {number[]} */ ...values) => Uint32Array.from(values);

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[i]) & 255];
  return ~crc;
}
