// What the user has chosen.

import { EVERY_SAMPLE } from "./selection.js";

/** Each has a button with that id. */
export const SWITCHES = /** @type {const} */ ([
  "inverted",
  "before",
  "own",
  "idle",
  "native",
  "kernel",
  "lines",
  "table",
]);

/**
 * @typedef {object} Presentation
 * @property {boolean} inverted
 * @property {string} query
 * @property {boolean} table  whether the panel below the graph shows
 * @property {string} list  the key whose values the table lists, or "" for functions
 * @property {string} sort  the table's column
 * @property {boolean} reversed
 * @property {number | null} picked  a function
 * @property {string} detail  what shows of it: "calls" or "lines"
 * @property {string} theme  "light", "dark", or "" for the system's
 *
 * @typedef {import("./selection.js").Selection} Selection
 * @typedef {Selection & import("./shape.js").ShapeOptions & Presentation} Settings
 *
 * Changes in a row that name the same gesture, such as typing, are one step for Back.
 * @typedef {(change: Partial<Settings>, gesture?: string) => void} OnChange
 */

/**
 * @param {import("./profile.js").Profile} profile
 * @returns {Settings}
 */
export function defaultSettings({ about, sources }) {
  return {
    ...EVERY_SAMPLE,
    before: false,
    native: true,
    kernel: true,
    // An edit moves the lines below it, and in a comparison those would all seem to have changed.
    lines: !about.base,
    own: false,
    groupBy: about.groupBy,
    inverted: false,
    query: "",
    table: true,
    list: "",
    sort: about.base ? "selfChange" : "self",
    reversed: false,
    picked: null,
    detail: sources.size ? "lines" : "calls",
    theme: "",
  };
}

/**
 * The settings with one filter changed; an empty text takes it away.
 * @param {Settings} settings
 * @param {string} key
 * @param {string} text
 */
export function withFilter(settings, key, text) {
  const filters = new Map(settings.filters).set(key, text);
  if (!text) filters.delete(key);
  return { filters };
}
