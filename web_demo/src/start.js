// Starts the app, or says why it cannot start. Written in ES5, so that a browser of any age gets that far.
/* global Uint8Array */
(function () {
  // The smallest WebAssembly module that uses SIMD, which the runtime needs.
  var SIMD = "AGFzbQEAAAABBQFgAAF7AwIBAAoIAQYAQQD9Dws=";
  var NEEDED = [
    "WebAssembly",
    "OffscreenCanvas",
    "DecompressionStream",
    "structuredClone",
    "HTMLDialogElement",
  ];

  function isRecentEnough() {
    for (var i = 0; i < NEEDED.length; i++) if (!Object(window)[NEEDED[i]]) return false;
    return WebAssembly.validate(
      new Uint8Array(
        Array.from(atob(SIMD), function (character) {
          return character.charCodeAt(0);
        })
      )
    );
  }

  /** @param {string} key */
  function show(key) {
    var selector = '[data-key="' + key + '"]';
    var language = '[lang|="' + navigator.language.split("-")[0] + '"]';
    var sentence = document.querySelector(selector + language) || document.querySelector(selector);
    if (sentence) sentence.removeAttribute("hidden");
  }

  if (!isRecentEnough()) return show("too_old");
  if (!window.isSecureContext || location.protocol === "file:") return show("needs_https");
  var main = document.createElement("script");
  main.type = "module";
  main.src = /** @type {HTMLElement} */ (document.currentScript).dataset.main || "";
  main.onerror = show.bind(null, "download_failed");
  document.head.appendChild(main);
})();
