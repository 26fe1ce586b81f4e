// The two choices that the app remembers.
import { card, languages } from "./content.js";
import { STORAGE_NAME } from "./scope.js";

export const crops = Object.keys(card.crops).length > 1 ? Object.keys(card.crops) : [];

// An update may have taken away what was chosen before.
export const settings = {
  language: languages.find(({ tag }) => tag === recall("language")) ?? phonesLanguage(),
  crop: crops.find((crop) => crop === recall("crop")) ?? null,
};

/** @param {import("./content.js").Language} language */
export function chooseLanguage(language) {
  settings.language = language;
  remember("language", language.tag);
}

/** @param {string | null} crop */
export function chooseCrop(crop) {
  settings.crop = crop;
  remember("crop", crop ?? "");
}

function phonesLanguage() {
  const base = (/** @type {string} */ tag) => tag.split("-")[0];
  const matches = navigator.languages.map(
    (wanted) =>
      languages.find(({ tag }) => tag.toLowerCase() === wanted.toLowerCase()) ??
      languages.find(({ tag }) => tag === base(wanted)) ??
      languages.find(({ tag }) => base(tag) === base(wanted))
  );
  return matches.find(Boolean) ?? languages[0];
}

/** @param {string} name */
function recall(name) {
  try {
    return localStorage.getItem(`${STORAGE_NAME} ${name}`);
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
function remember(name, value) {
  try {
    localStorage.setItem(`${STORAGE_NAME} ${name}`, value);
  } catch {
    // Where storage is blocked or full, the choice lasts for this visit.
  }
}
