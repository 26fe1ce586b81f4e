// Line drawings. Each stands beside words that say the same, so screen readers skip them.

const OUTLINES = {
  camera: "M2,7h5l2,-3h6l2,3h5v13h-20z M8,13a4,4 0 1,0 8,0a4,4 0 1,0 -8,0",
  gallery: "M2,4h20v16h-20z M2,17l6,-7l6,7l3,-3l5,5 M16,9a1,1 0 1,0 2,0a1,1 0 1,0 -2,0",
  tick: "M4,13l5,5l11,-12",
  back: "M20,12h-16 M11,5l-7,7l7,7",
  globe: "M3,12a9,9 0 1,0 18,0a9,9 0 1,0 -18,0h18 M12,3c-5,5 -5,13 0,18c5,-5 5,-13 0,-18",
  sprout: "M12,21v-9 M12,12c0,-5 3,-8 9,-8c0,6 -3,8 -9,8 M12,16c-6,0 -9,-2 -9,-8c6,0 9,3 9,8",
  history: "M3,12a9,9 0 1,0 18,0a9,9 0 1,0 -18,0 M12,7v5l4,2",
  send: "M12,15v-12 M7,8l5,-5l5,5 M4,13v8h16v-8",
};

/** @typedef {keyof typeof OUTLINES} IconName */

/** @param {IconName} name */
export function icon(name) {
  return drawing(`icon ${name}`, "0 0 24 24", { outline: OUTLINES[name] });
}

/** How to frame a leaf. */
export function viewfinder() {
  return drawing("viewfinder", "20 20 68 68", {
    blade: "M39,69C29,50 45,33 75,33C75,63 58,79 39,69z",
    outline:
      "M34,74L66,42 M47,61v-11 M47,61h11 M56,52v-8 M56,52h8 M25,35v-10h10 M73,25h10v10 M83,73v10h-10 M35,83h-10v-10",
    spots: "M62.4,57h0 M51,66h0 M50.6,45h0",
  });
}

/**
 * @param {string} className
 * @param {string} viewBox
 * @param {Record<string, string>} paths By class.
 */
function drawing(className, viewBox, paths) {
  const svg = svgElement("svg", { class: className, viewBox, "aria-hidden": "true" });
  svg.append(...Object.entries(paths).map(([name, d]) => svgElement("path", { class: name, d })));
  return svg;
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svgElement(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}
