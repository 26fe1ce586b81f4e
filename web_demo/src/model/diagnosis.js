// One answer for the photos of one plant. The reference is `Answers.together` in scoring/answers.py.
/** @import { Card } from "./card" */

/**
 * What the model says about one photo.
 * @typedef {{ probabilities: number[], familiarity: number }} Answer
 *
 * @typedef {object} Diagnosis
 * @property {{ label: string, probability: number }[]} guesses Every label, the likeliest first.
 * @property {"unfamiliar" | "other_crop" | "torn" | null} doubt Why it is not sure, or null if it is.
 * @property {boolean[]} used For each photo, whether the guesses come from it.
 */

// NumPy compares in float32, where a probability of 0.7 reaches a threshold of 0.7.
const reaches = (/** @type {number} */ value, /** @type {number} */ threshold) =>
  Math.fround(value) >= Math.fround(threshold);
const sum = (/** @type {number[]} */ values) => values.reduce((total, value) => total + value, 0);
const argmax = (/** @type {number[]} */ values) => values.indexOf(Math.max(...values));

/**
 * @param {Card} card
 * @param {Answer[]} answers
 * @param {string | null} crop
 * @returns {Diagnosis}
 */
export function diagnose(card, answers, crop) {
  const photos = answers.map((answer) => judge(card, answer, crop));
  const accepted = photos.filter((photo) => photo.accepted);
  const used = accepted.length ? accepted : photos;
  const mean = card.labels.map((_, index) => sum(used.map((photo) => photo.given[index])) / used.length);
  const best = argmax(mean);
  // Clean leaves must not outvote a sick one: that is how an early infection looks.
  const disputed = photos.some((photo) => photo.sure && argmax(photo.given) !== best);

  /** @type {Diagnosis["doubt"]} */
  let doubt = null;
  if (2 * photos.filter((photo) => photo.familiar).length < photos.length) doubt = "unfamiliar";
  else if (2 * accepted.length < photos.length) doubt = "other_crop";
  else if (disputed || !reaches(mean[best], card.thresholds.confidence)) doubt = "torn";

  const guesses = card.labels.map((label, index) => ({ label, probability: mean[index] }));
  guesses.sort((a, b) => b.probability - a.probability); // stable, so a tie goes to the first label
  return { guesses, doubt, used: photos.map((photo) => used.includes(photo)) };
}

/**
 * @param {Card} card
 * @param {Answer} answer
 * @param {string | null} crop
 */
function judge({ labels, crops, thresholds }, { probabilities, familiarity }, crop) {
  const familiar = reaches(familiarity, thresholds.familiarity);
  let [given, accepted] = [probabilities, familiar];
  if (crop !== null) {
    const inCrop = labels.map((label) => crops[crop].includes(label));
    const share = sum(probabilities.filter((_, index) => inCrop[index]));
    const tied = 1 / crops[crop].length;
    given = probabilities.map((value, index) => (!inCrop[index] ? 0 : share ? value / share : tied));
    // A crop's only class gets a probability of 1 by renormalising, so it has to be sure without that.
    accepted &&= reaches(share, crops[crop].length > 1 ? thresholds.crop : thresholds.confidence);
  }
  return { given, familiar, accepted, sure: accepted && reaches(Math.max(...given), thresholds.confidence) };
}
