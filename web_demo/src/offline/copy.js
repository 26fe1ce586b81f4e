// The copy of the app on the phone, which service-worker.js serves.
//
// The page names every other file by its hash. It is stored last, and only when all of those are stored and
// checked, and the new model has answered once. That one write switches releases, so an update that is cut
// off, or that this phone cannot run, leaves the old release whole.
import { Problem } from "../problem.js";
import { SCOPE, STORAGE_NAME } from "../scope.js";
import { download, downloadChecked, hasChecksum } from "./download.js";
/** @import { AppFile } from "./download.js" */

/**
 * release.json. Every installed copy of the app reads it to update itself, so these keys must stay.
 * @typedef {{ version: string, files: AppFile[], page: string, policy: string, self_test: string }} Release
 */

const SERVICE_WORKER = `${SCOPE}service-worker.js`;

/**
 * Files that were downloaded but did not fit, by path. The app runs from these until there is room.
 * @type {Map<string, { content: ArrayBuffer, headers: HeadersInit }>}
 */
const unstored = new Map();

/** Resolves to whether the browser will serve the copy. Some private windows will not. */
export async function registerServiceWorker() {
  try {
    if (isControlled()) return true;
    const { active, waiting, installing } = await navigator.serviceWorker.register(SERVICE_WORKER);
    const worker = /** @type {ServiceWorker} */ (active ?? waiting ?? installing);
    while (worker.state !== "activated" && worker.state !== "redundant") {
      await new Promise((resolve) => (worker.onstatechange = resolve));
    }
    return worker.state === "activated";
  } catch {
    return false;
  }
}

export function isControlled() {
  return navigator.serviceWorker?.controller?.scriptURL === SERVICE_WORKER;
}

/** @param {string | URL} url */
async function stored(url) {
  try {
    return await caches.match(url, { cacheName: STORAGE_NAME });
  } catch {
    return undefined; // a browser that refuses storage can still run the app online
  }
}

/**
 * Whether the service worker answers for this address, and so sends the security policy with it.
 * @param {URL} url
 */
export async function isServedFromCopy(url) {
  return isControlled() && Boolean(await stored(url));
}

/** The version that the next visit will open, or null if it would need a signal. */
export async function storedVersion() {
  return (await stored(SCOPE))?.headers.get("ETag") ?? null;
}

/**
 * Whether the next visit will find all that it needs on the phone.
 * @param {AppFile[]} inUse
 */
export async function isCopyWhole(inUse) {
  return !inUse.some(({ path }) => unstored.has(path)) && (await storedVersion()) !== null;
}

/**
 * Gets files from the copy, or else downloads and stores them. Each is held to its checksum either way.
 * @param {Pick<Release, "files" | "policy">} release
 * @param {(share: number) => void} onProgress Not called if there is nothing to download.
 * @returns {Promise<Map<string, ArrayBuffer>>} By path.
 */
export async function loadFiles({ files, policy }, onProgress = () => {}) {
  const contents = new Map();
  let damaged = false;
  for (const file of files) {
    const content =
      unstored.get(file.path)?.content ??
      (await (await stored(SCOPE + file.path))?.arrayBuffer().catch(() => null));
    if (content && (await hasChecksum(content, file))) contents.set(file.path, content);
    else damaged ||= content !== undefined;
  }

  const missing = files.filter(({ path }) => !contents.has(path));
  const total = missing.reduce((sum, file) => sum + file.bytes, 0);
  let done = 0;
  const downloads = missing.map(async (file) => {
    const content = await downloadChecked(SCOPE + file.path, file, (bytes) =>
      onProgress((done += bytes) / total)
    );
    contents.set(file.path, content);
    const headers = { "Content-Type": file.type, "Content-Security-Policy": policy };
    await store(file.path, content, headers).catch(() => unstored.set(file.path, { content, headers }));
  });
  // Files that did arrive are kept, so the next try has less to fetch.
  const failure = (await Promise.allSettled(downloads)).find((outcome) => outcome.status === "rejected");
  if (failure) throw damaged ? new Problem("damaged_download") : failure.reason;
  return contents;
}

/**
 * Makes the copy the host's newest release. Throws, and leaves the copy as it was, if it cannot.
 * @param {AppFile[]} inUse The files of the release that is running. They stay until it is closed.
 */
export async function updateCopy(inUse) {
  // Without the lock, one tab could delete the files that another is about to switch to.
  await navigator.locks.request(STORAGE_NAME, async () => {
    const release = await fetchRelease();
    const installed = await storedVersion();
    const contents = release.version === installed ? null : await loadFiles(release);
    for (const [path, { content, headers }] of unstored) {
      await store(path, content, headers);
      unstored.delete(path);
    }
    if (contents) {
      // The new release's own code opens its model, which the code that is running may not know how to.
      if (installed) await (await import(SCOPE + release.self_test)).selfTest(release, contents);
      await store("", release.page, { "Content-Type": "text/html; charset=utf-8", ETag: release.version });
    }

    const wanted = new Set([SCOPE, ...[...release.files, ...inUse].map(({ path }) => SCOPE + path)]);
    const cache = await caches.open(STORAGE_NAME);
    for (const request of await cache.keys()) if (!wanted.has(request.url)) await cache.delete(request);
  });
}

/** @returns {Promise<Release>} */
async function fetchRelease() {
  const content = await download(`${SCOPE}release.json`, "no-store");
  return new Response(content).json().catch((cause) => {
    throw new Problem("damaged_download", { cause });
  });
}

/**
 * @param {string} path
 * @param {BodyInit} content
 * @param {HeadersInit} headers
 */
async function store(path, content, headers) {
  try {
    await (await caches.open(STORAGE_NAME)).put(SCOPE + path, new Response(content, { headers }));
  } catch (cause) {
    const full = cause instanceof DOMException && cause.name === "QuotaExceededError";
    throw new Problem(full ? "offline_full" : "offline_refused", { cause });
  }
}
