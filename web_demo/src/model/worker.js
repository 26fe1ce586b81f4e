// The thread that decodes photos and runs the model, so that the page stays responsive.
import { decodePhoto } from "../photo/decode.js";
import { fitToInput } from "../photo/resize.js";
import { Problem, sentenceFor } from "../problem.js";
import { measureLatency } from "./latency.js";
import { openModel, startRuntime } from "./litert.js";
/** @import { Preprocessing } from "./card" */

/** @typedef {{ script: string, wasm: ArrayBuffer, tflite: ArrayBuffer, preprocessing: Preprocessing }} Setup */

/** @param {Setup} setup */
async function createJobs({ script, wasm, tflite, preprocessing }) {
  const runtime = await startRuntime(script, wasm);
  const model = await openModel(runtime, tflite, preprocessing);
  return {
    /** @param {Blob} file */
    async examine(file) {
      const { rgb, jpeg } = await read(file, preprocessing);
      return { answer: await model.run(rgb), jpeg };
    },

    async testSpeed() {
      const start = performance.now();
      const fresh = await openModel(runtime, tflite, preprocessing);
      const load = performance.now() - start;
      const latency = await measureLatency(fresh, 3 * preprocessing.height * preprocessing.width);
      fresh.close();
      return { ...latency, load };
    },
  };
}

/** @typedef {Awaited<ReturnType<typeof createJobs>>} Jobs */

/**
 * The model's input, and the small copy that the app shows and saves.
 * @param {Blob} file
 * @param {Preprocessing} preprocessing
 */
async function read(file, preprocessing) {
  let photo;
  try {
    photo = await decodePhoto(file);
    return { rgb: fitToInput(photo, preprocessing), jpeg: await photo.smallJpeg() };
  } catch (error) {
    throw error instanceof Problem ? error : new Problem("unreadable", { cause: error });
  } finally {
    photo?.close();
  }
}

/** @type {Jobs} */
let jobs;

self.onmessage = async ({ data: { job, argument }, ports: [reply] }) => {
  try {
    if (job === "open") jobs = await createJobs(argument);
    const result = job === "open" ? null : await jobs[/** @type {keyof Jobs} */ (job)](argument);
    reply.postMessage({ result });
  } catch (error) {
    reply.postMessage({ problem: sentenceFor(error, "no_web_runtime") });
  }
};
