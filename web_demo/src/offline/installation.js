// Gets the model ready, keeps the copy on the phone current, and says how that stands.
import { card, release } from "../content.js";
import { openClassifier } from "../model/classifier.js";
import { sentenceFor } from "../problem.js";
import { SCOPE } from "../scope.js";
import { isServedFromCopy, loadFiles, registerServiceWorker, storedVersion, updateCopy } from "./copy.js";

/** It fires "change". */
class Installation extends EventTarget {
  /** @type {number | null} The share that has arrived, during the first download. */
  progress = null;
  worksOffline = false;
  /** Whether the browser has promised not to delete what the app stores. Null until it has answered. */
  persistent = /** @type {boolean | null} */ (null);
  /** Whether a newer release is stored whole, and opens with a reload. */
  outdated = false;
  /** @type {string | null} The key of a sentence. */
  problem = null;

  #serviceWorker = registerServiceWorker();
  /** @type {ReturnType<typeof openClassifier> | null} */
  #classifier = null;
  /** @type {unknown} */
  #storageError = null;

  /** Opens the model at the first call, and tries again after a failure. */
  classifier() {
    if (!this.#classifier) {
      this.#classifier = this.#open();
      this.#classifier.catch(() => (this.#classifier = null));
    }
    return this.#classifier;
  }

  /** Finishes the copy, or updates it. */
  async refresh() {
    this.#set({ problem: null });
    const failure = await this.classifier().then(
      () => null,
      (error) => sentenceFor(error, "no_web_runtime")
    );
    this.#set({ problem: failure, worksOffline: !failure && (await this.#isWhole()) });
    // A release that cannot open its model must still find the one that mends it.
    const updateFailure = await updateCopy(release.files).then(
      () => null,
      (error) => sentenceFor(error, "offline_refused")
    );
    if (!updateFailure) this.#storageError = null;
    if (!(await this.#serviceWorker)) this.#serviceWorker = registerServiceWorker();

    const worksOffline = !failure && (await this.#isWhole());
    // Once the app works offline, a poor signal is nothing to report.
    const quiet = worksOffline && updateFailure !== "offline_full";
    const problem = failure ?? (quiet ? null : (updateFailure ?? "offline_refused"));
    this.#set({
      worksOffline,
      problem,
      outdated: this.outdated || (!updateFailure && (await this.#isSuperseded())),
    });
    if (worksOffline) await this.askToPersist();
  }

  async askToPersist() {
    this.#set({ persistent: await navigator.storage.persist().catch(() => false) });
  }

  async #open() {
    try {
      const { contents, storageError } = await loadFiles(release, (progress) => this.#set({ progress }));
      this.#storageError = storageError;
      const content = (/** @type {string} */ path) => /** @type {ArrayBuffer} */ (contents.get(path));
      const setup = {
        script: SCOPE + release.runtime_script,
        wasm: content(release.runtime_wasm),
        tflite: content(release.model),
        preprocessing: card.preprocessing,
      };
      await this.#serviceWorker;
      return await openClassifier(setup, isServedFromCopy);
    } finally {
      this.#set({ progress: null });
    }
  }

  async #isWhole() {
    return !this.#storageError && (await this.#serviceWorker) && (await storedVersion()) !== null;
  }

  async #isSuperseded() {
    return (await storedVersion()) !== release.version;
  }

  /** @param {Partial<Installation>} changes */
  #set(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }
}

export const installation = new Installation();
