// What the user has chosen. It is kept in the address, so that a reload or a link restores it.

import { lineage } from "./tree.js";

export const SWITCHES = /** @type {const} */ ([
  "inverted",
  "before",
  "native",
  "kernel",
  "lines",
  "table",
]);

/**
 * @typedef {import("./view.js").Options & {inverted: boolean, table: boolean, query: string}} Settings
 * @typedef {import("./profile.js").Profile} Profile
 */

/**
 * @param {Profile} profile
 * @returns {Settings}
 */
function defaultSettings({ about }) {
  const switches = { inverted: false, before: false, native: true, kernel: true, table: true };
  // An edit moves the lines below it, and in a comparison all of those would seem to have changed.
  const lines = !about.base;
  return { ...switches, lines, range: null, query: "", groupBy: about.groupBy, filters: new Map() };
}

function addressFields() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {Profile} profile */
export function loadSettings(profile) {
  const fields = addressFields();
  const settings = defaultSettings(profile);
  const { keys, slices } = profile.about;
  const [from, to] = fields.get("range")?.split("-").map(Number) ?? [];

  for (const name of SWITCHES) {
    if (fields.has(name)) settings[name] = fields.get(name) === "1";
  }
  for (const [key, text] of fields) {
    if (keys.includes(key)) settings.filters.set(key, text);
  }
  if (slices[from] && slices[to] && from <= to) settings.range = [from, to];
  settings.query = fields.get("search") ?? "";
  settings.groupBy =
    fields
      .get("group")
      ?.split(",")
      .filter((key) => keys.includes(key)) ?? settings.groupBy;
  return settings;
}

/**
 * The address has the zoomed box as the way to it: which child to take at each depth.
 * @param {import("./tree.js").Tree} tree
 */
export function loadZoom(tree) {
  const turns = addressFields().get("zoom")?.split(".") ?? [];
  return turns.reduce((box, turn) => tree.children(box)[Number(turn)] ?? box, tree.root);
}

/**
 * @param {Profile} profile
 * @param {Settings} settings
 * @param {import("./tree.js").Box} zoom
 */
export function saveSettings(profile, settings, zoom) {
  const usual = defaultSettings(profile);
  const fields = new URLSearchParams([...settings.filters]);
  const turns = lineage(zoom).flatMap((box) => box.parent?.children?.indexOf(box) ?? []);

  for (const name of SWITCHES) {
    if (settings[name] !== usual[name]) fields.set(name, settings[name] ? "1" : "0");
  }
  if (settings.groupBy.join() !== usual.groupBy.join())
    fields.set("group", settings.groupBy.join());
  if (settings.range) fields.set("range", settings.range.join("-"));
  if (settings.query) fields.set("search", settings.query);
  if (turns.length) fields.set("zoom", turns.join("."));
  try {
    history.replaceState(null, "", `#${fields}`);
  } catch {
    // A sandboxed frame has no address of its own. The page works without one.
  }
}
