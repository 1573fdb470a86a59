// Which samples are shown.

/**
 * @typedef {[number, number] | null} Range  the first and last slice of time, or null for all
 * @typedef {object} Selection
 * @property {Map<string, string>} filters  the text that samples must have under each key
 * @property {Range} range
 * @property {boolean} idle  whether idle samples are among them
 * @property {boolean} before  in a comparison, whether the base's values give the widths
 */

/** @type {Omit<Selection, "before">} */
export const EVERY_SAMPLE = { filters: new Map(), range: null, idle: true };

/**
 * @param {Selection} a
 * @param {Selection} b
 */
export function sameSelection(a, b) {
  const [first, second] = [a, b].map((s) =>
    JSON.stringify([[...s.filters], s.range, s.idle, s.before]),
  );
  return first === second;
}

/** @param {Selection} selection */
export function isNarrowed({ filters, range, idle }) {
  return filters.size > 0 || range !== null || !idle;
}

/**
 * For each set of labels, the keys of the filters that reject it.
 * @param {import("./profile.js").Profile} profile
 * @param {Selection} selection
 */
export function rejections(profile, { filters }) {
  /** @type {string[][]} */
  const keys = Array.from({ length: profile.labelSets }, () => []);
  for (const [key, text] of filters) {
    profile.labels.get(key)?.values.forEach((id, labels) => {
      if (profile.names[id].text !== text) keys[labels].push(key);
    });
  }
  return keys;
}
