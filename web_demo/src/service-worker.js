// Answers from the app's cache. The page fills that cache (offline/copy.js), because a browser stops a
// service worker after a few minutes, and a download on a weak signal takes longer.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const { scope } = worker.registration;

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.url === `${scope}release.json`) {
    // Having no signal is normal. "No content" says so without an error in the page's console.
    return event.respondWith(fetch(request).catch(() => new Response(null, { status: 204 })));
  }
  // The page asks in this way for a file whose stored copy is damaged.
  if (request.cache === "no-store" && request.mode !== "navigate") return;
  const { origin, pathname } = new URL(request.url);
  const address = origin + pathname.replace(/\/index\.html$/, "/");
  const cached = caches.match(address, { cacheName: `leafmobile ${scope}` }).catch(() => undefined);
  event.respondWith(cached.then((response) => response ?? fetch(request)));
});
