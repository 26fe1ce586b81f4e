// The answer for a plant, with its advice, or with how to take a better photo.
import { settings } from "../settings.js";
import { element } from "./dom.js";
import { icon } from "./icons.js";
import { heading, paragraph, photoGrid, verdict } from "./widgets.js";
import { cropName, labelName, percent, t } from "./wording.js";
/** @import { Diagnosis } from "../model/diagnosis.js" */

const MOST_GUESSES = 3;
const LEAST_WORTH_SHOWING = 0.01;
const REASONS = { unfamiliar: "unfamiliar", other_crop: "other_crop", torn: "undecided" };

/**
 * @param {import("../plant.js").Plant} plant
 * @param {Diagnosis} diagnosis
 */
export function answerSections({ photos }, diagnosis) {
  const { guesses, doubt, used } = diagnosis;
  const jpegs = photos.map((photo) => photo.jpeg);
  const pictures = [
    photoGrid(jpegs, used),
    photos.length > 1 && paragraph(t("photos_of_one_plant", { count: photos.length })),
  ];
  if (doubt) {
    const reason = t(REASONS[doubt], { crop: settings.crop === null ? "" : cropName(settings.crop) });
    // The guesses mean nothing for a photo that is unfamiliar, or of another crop.
    const closest =
      doubt === "torn" ? [...guessList(t("closest"), guesses.slice(0, MOST_GUESSES)), caution()] : [];
    return [verdict(t("not_sure"), reason, false), ...pictures, heading(t("retake")), tips(), ...closest];
  }
  const [{ label, probability }] = guesses;
  return [
    verdict(labelName(label), t("confidence", { percent: percent(probability) }), true),
    ...pictures,
    ...adviceFor(label),
    caution(),
    ...guessList(t("runners_up"), guesses.slice(1, MOST_GUESSES)),
  ];
}

/** @param {string | null} label */
export function adviceFor(label) {
  const advice = label !== null && settings.language.labels[label]?.advice;
  return advice ? [heading(t("advice")), element("p", { class: "as-typed" }, advice)] : [];
}

const caution = () => element("p", { class: "caution" }, t("caution"));

export function tips() {
  const items = ["tip_close", "tip_light", "tip_sharp"].map((key) =>
    element("li", { class: "ticked" }, icon("tick"), element("span", {}, t(key)))
  );
  return element("ul", {}, ...items);
}

/**
 * @param {string} caption
 * @param {Diagnosis["guesses"]} guesses
 */
function guessList(caption, guesses) {
  const items = guesses
    .filter(({ probability }) => probability >= LEAST_WORTH_SHOWING)
    .map(({ label, probability }) =>
      element(
        "li",
        { class: "guess" },
        element("span", {}, labelName(label)),
        element("span", {}, percent(probability)),
        element("progress", { value: probability, "aria-hidden": "true" })
      )
    );
  return items.length ? [heading(caption), element("ul", {}, ...items)] : [];
}
