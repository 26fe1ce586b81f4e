// A model's time for one photo, in the figures of `leafmobile bench`.
/** @import { Model } from "./litert.js" */

export const RUNS = 100;
const WARM_UP = 5;

/**
 * In milliseconds. The spread is the interquartile range.
 * @param {Model} model
 * @param {number} inputBytes
 */
export async function measureLatency(model, inputBytes) {
  const rgb = Uint8Array.from({ length: inputBytes }, () => 256 * Math.random());
  const times = [];
  for (let run = 0; run < WARM_UP + RUNS; run++) {
    const start = performance.now();
    await model.run(rgb);
    times.push(performance.now() - start);
  }
  const sorted = times.slice(WARM_UP).sort((a, b) => a - b);
  const [lower, median, upper, p90] = [0.25, 0.5, 0.75, 0.9].map((share) => quantile(sorted, share));
  return { median, p90, spread: upper - lower };
}

/**
 * @param {number[]} sorted
 * @param {number} share
 */
function quantile(sorted, share) {
  const position = share * (sorted.length - 1);
  const below = sorted[Math.floor(position)];
  return below + (sorted[Math.ceil(position)] - below) * (position % 1);
}
