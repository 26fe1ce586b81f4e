// Gets the model ready, keeps the copy on the phone current, and says how that stands.
import { release } from "../content.js";
import { openRelease } from "../model/open.js";
import { sentenceFor } from "../problem.js";
import { isCopyWhole, loadFiles, registerServiceWorker, storedVersion, updateCopy } from "./copy.js";

/** It fires "change". */
class Installation extends EventTarget {
  /** @type {number | null} The share that has arrived, during the first download. */
  progress = null;
  worksOffline = false;
  /** Whether the browser has promised not to delete what the app stores. Null until asked. */
  persistent = /** @type {boolean | null} */ (null);
  /** Whether a newer release is stored whole, and opens with a reload. */
  outdated = false;
  /** @type {string | null} The key of a sentence. */
  problem = null;

  #serviceWorker = registerServiceWorker();
  /** @type {ReturnType<typeof openRelease> | null} */
  #classifier = null;

  /** Waits for the model. If it failed to open before, this is another try. */
  classifier() {
    if (!this.#classifier) this.refresh();
    return /** @type {ReturnType<typeof openRelease>} */ (this.#classifier);
  }

  /** Opens the model if it is not open, and finishes or updates the copy. */
  async refresh() {
    this.#set({ problem: null });
    const failure = await failureOf((this.#classifier ??= this.#open()), "no_web_runtime");
    if (failure) this.#classifier = null;
    this.#set({ problem: failure, progress: null });
    const isReady = async () => !failure && (await this.#serviceWorker) && isCopyWhole(release.files);
    this.#set({ worksOffline: await isReady() });

    // A release that cannot open its model must still find the one that mends it.
    const updateFailure = await failureOf(updateCopy(release.files), "offline_refused");
    if (!updateFailure) this.#set({ outdated: (await storedVersion()) !== release.version });
    if (!(await this.#serviceWorker)) this.#serviceWorker = registerServiceWorker();
    const worksOffline = await isReady();
    // Once the app works offline, a poor signal is nothing to report.
    const quiet = worksOffline && updateFailure !== "offline_full";
    this.#set({ worksOffline, problem: failure ?? (quiet ? null : (updateFailure ?? "offline_refused")) });
    if (worksOffline) this.askToPersist();
  }

  async askToPersist() {
    // Firefox asks the user, who may never answer.
    this.#set({ persistent: await navigator.storage.persisted() });
    this.#set({ persistent: await navigator.storage.persist() });
  }

  async #open() {
    const contents = await loadFiles(release, (progress) => this.#set({ progress }));
    await this.#serviceWorker;
    return openRelease(release, contents);
  }

  /** @param {Partial<Installation>} changes */
  #set(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * The key of the sentence for what went wrong, or null if nothing did.
 * @param {Promise<unknown>} work
 * @param {string} otherwise
 */
function failureOf(work, otherwise) {
  return work.then(
    () => null,
    (error) => sentenceFor(error, otherwise)
  );
}

export const installation = new Installation();
