import { Problem } from "../problem.js";

/**
 * One file of the app. Its path has a hash of the content in it, so no two releases disagree on a path.
 * @typedef {{ path: string, type: string, bytes: number, sha256: string }} AppFile
 */

/** A connection that has died may never say so. */
const MOST_SILENT_MILLISECONDS = 60_000;

/**
 * @param {string | URL} url
 * @param {RequestCache} cache
 * @param {(bytes: number) => void} onProgress Told of each piece that arrives.
 */
export async function download(url, cache, onProgress = () => {}) {
  const connection = new AbortController();
  const startTimer = () => setTimeout(() => connection.abort(), MOST_SILENT_MILLISECONDS);
  let timer = startTimer();
  try {
    const response = await fetch(url, { cache, signal: connection.signal });
    if (response.status !== 200 || !response.body) throw new Error(`Status ${response.status} for ${url}`);
    const reader = response.body.getReader();
    const pieces = [];
    for (let piece; (piece = (await reader.read()).value);) {
      clearTimeout(timer);
      timer = startTimer();
      pieces.push(piece);
      onProgress(piece.length);
    }
    return await new Blob(pieces).arrayBuffer();
  } catch (error) {
    throw new Problem("download_failed", { cause: error });
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {string} url
 * @param {AppFile} file
 * @param {(bytes: number) => void} onProgress
 */
export async function downloadChecked(url, file, onProgress) {
  // The browser's cache has the scripts that this page was started with, but it may hold a damaged copy.
  for (const cache of /** @type {const} */ (["default", "no-store"])) {
    const content = await download(url, cache, onProgress);
    if (await hasChecksum(content, file)) return content;
  }
  throw new Problem("damaged_download");
}

/**
 * @param {ArrayBuffer} content
 * @param {AppFile} file
 */
export async function hasChecksum(content, { sha256 }) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", content));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") === sha256;
}
