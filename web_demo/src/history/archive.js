// The history as the zip that `leafmobile train` reads. docs/guide.md has its format.
import { readEntries, readPhotos } from "./store.js";
import { writeZip } from "./zip.js";
/** @import { Entry } from "./store.js" */

const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel misreads every letter beyond ASCII

export async function archiveHistory() {
  const name = `leaves-${new Date().toISOString().slice(0, 10)}-${crypto.randomUUID().slice(0, 4)}.zip`;
  const zip = await writeZip(files());
  return new File([zip], name, { type: zip.type });
}

/** @param {Entry} entry */
export function feedbackOf({ review, guess }) {
  if (review.somethingElse) return "something_else";
  if (review.label === null) return "unchecked";
  return review.label === guess ? "confirmed" : "corrected";
}

async function* files() {
  const rows = [];
  for (const entry of await readEntries()) {
    for (const [index, jpeg] of (await readPhotos(entry.id)).entries()) {
      const name = `photos/${entry.id}-${index + 1}.jpg`;
      rows.push(row(entry, name, entry.used[index]));
      yield { name, content: new Uint8Array(jpeg) };
    }
  }
  const lines = [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)];
  const table = lines.map((cells) => `${cells.map(quoted).join(",")}\r\n`).join("");
  yield { name: "labels.csv", content: new TextEncoder().encode(BYTE_ORDER_MARK + table) };
}

/**
 * @param {Entry} entry
 * @param {string} file
 * @param {boolean} used
 */
function row(entry, file, used) {
  return {
    file,
    label: (used && entry.review.label) || "",
    feedback: feedbackOf(entry),
    plant: entry.id,
    saved_at: entry.savedAt.toISOString().replace(/\.\d+/, ""),
    chosen_crop: entry.crop ?? "",
    model_guess: entry.guess,
    model_confidence: entry.confidence.toFixed(3),
    model_sure: entry.sure ? "yes" : "no",
    model_sha256: entry.modelSha256.slice(0, 12),
    note: entry.review.note,
  };
}

/**
 * A spreadsheet would run a cell that starts like a formula. Some also start a cell at a semicolon.
 * @param {string} cell
 */
function quoted(cell) {
  const inert = cell.replace(/\p{Cc}/gu, " ").replace(/(^|;)(?=[\s"]*[=+@-])/g, "$1'");
  return `"${inert.replaceAll('"', '""')}"`;
}
