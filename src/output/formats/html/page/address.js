// The settings and the zoom in the address, so that a link, a reload and Back restore them.

import { columnsOf } from "./columns.js";
import { Kind } from "./profile.js";
import { defaultSettings, SWITCHES } from "./settings.js";
import { lineage } from "./tree.js";

/**
 * @typedef {import("./profile.js").Profile} Profile
 * @typedef {import("./settings.js").Settings} Settings
 * @typedef {object} Field
 * @property {(settings: Settings, profile: Profile) => string} write
 * @property {(text: string, profile: Profile) => Partial<Settings> | false} read
 *   false if it can't apply
 */

/** @type {Map<string, Field>} */
const FIELDS = new Map(
  Object.entries(
    /** @satisfies {Record<string, Field>} */ ({
      group: {
        write: ({ groupBy }) => groupBy.join(),
        read(text, { labels }) {
          const groupBy = text.split(",").filter((key) => key);
          return groupBy.every((key) => labels.has(key)) && { groupBy };
        },
      },
      range: {
        write: ({ range }) => range?.join("-") ?? "",
        read(text, { about: { slices } }) {
          const [from, to] = text.split("-").map(Number);
          return from in slices && to in slices && from <= to && { range: [from, to] };
        },
      },
      search: { write: ({ query }) => query, read: (query) => ({ query }) },
      list: { write: ({ list }) => list, read: (list, { labels }) => labels.has(list) && { list } },
      sort: {
        write: ({ sort, reversed }) => (reversed ? `-${sort}` : sort),
        read(text, { about }) {
          const sort = text.replace(/^-/, "");
          const known = columnsOf(Boolean(about.base)).some(({ id }) => id === sort);
          return known && { sort, reversed: sort !== text };
        },
      },
      pick: {
        write: ({ picked }, { names }) => (picked === null ? "" : names[picked].text),
        read(text, { names }) {
          const name = names.find((each) => each.text === text && each.kind !== Kind.GROUP);
          return name ? { picked: name.functionId } : false;
        },
      },
      detail: {
        write: ({ detail }) => detail,
        read: (detail) => ["calls", "lines"].includes(detail) && { detail },
      },
      theme: {
        write: ({ theme }) => theme,
        read: (theme) => ["light", "dark"].includes(theme) && { theme },
      },
    }),
  ),
);
for (const name of SWITCHES) {
  FIELDS.set(name, {
    write: (settings) => (settings[name] ? "1" : "0"),
    read(text, { about }) {
      const applies = text === "0" || (text === "1" && (name !== "before" || about.base !== ""));
      return applies && { [name]: text === "1" };
    },
  });
}

/** A filter's field is its key, or else this and its key, since a label can have any name. */
const LABEL_PREFIX = "label.";

/** @param {string} key */
function filterField(key) {
  const taken = FIELDS.has(key) || key === "zoom" || key.startsWith(LABEL_PREFIX);
  return taken ? LABEL_PREFIX + key : key;
}

/**
 * The settings in the address, and a sentence for each field that can't apply and is left out.
 * @param {Profile} profile
 */
export function readAddress(profile) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const settings = { ...defaultSettings(profile), filters: new Map() };
  const problems = [];

  for (const [name, text] of fields) {
    const field = FIELDS.get(name);
    const key = name.startsWith(LABEL_PREFIX) ? name.slice(LABEL_PREFIX.length) : name;
    const label = profile.labels.get(key);

    if (name === "zoom") continue;
    if (field) {
      const change = field.read(text, profile);
      if (change) Object.assign(settings, change);
      else problems.push(`The address has ${name}=${text}, which doesn't fit this profile.`);
    } else if (!label) {
      problems.push(`The address filters by “${key}”, but no sample has such a label.`);
    } else if (profile.textsOf(key).has(text || label.absent)) {
      settings.filters.set(key, text || label.absent);
    } else {
      problems.push(`The address filters by ${key} “${text}”, which no sample has.`);
    }
  }
  return { settings, problems, turns: fields.get("zoom") ?? "" };
}

/**
 * The address has the zoomed box as the way to it: which child to take at each depth.
 * @param {import("./tree.js").Tree} tree
 * @param {string} turns
 * @returns {import("./tree.js").Box | undefined}
 */
export function boxAfter(tree, turns) {
  let box = tree.root;
  for (const turn of turns ? turns.split(".") : []) {
    box = tree.children(box)[Number(turn)];
    if (!box) break;
  }
  return box;
}

/**
 * @param {Profile} profile
 * @param {Settings} settings
 * @param {import("./tree.js").Box} zoom
 */
export function addressOf(profile, settings, zoom) {
  const usual = defaultSettings(profile);
  const fields = new URLSearchParams();
  const turns = lineage(zoom).flatMap((box) => box.parent?.children?.indexOf(box) ?? []);

  for (const [key, text] of settings.filters) fields.set(filterField(key), text);
  for (const [name, { write }] of FIELDS) {
    const text = write(settings, profile);
    if (text !== write(usual, profile)) fields.set(name, text);
  }
  if (turns.length) fields.set("zoom", turns.join("."));
  return `#${fields}`;
}

/** The browser's history, with an entry for each step that the user takes. */
export class Steps {
  #address = "";
  /** @type {string | undefined} */
  #gesture;

  /**
   * Notes where the browser has gone by itself.
   * @param {string} address
   */
  arrive(address) {
    this.#address = address;
    this.#gesture = undefined;
  }

  /**
   * @param {string} address
   * @param {string} [gesture]
   */
  take(address, gesture) {
    if (address === this.#address) return;
    try {
      if (gesture && gesture === this.#gesture) history.replaceState(null, "", address);
      else history.pushState(null, "", address);
    } catch {
      // A sandboxed frame has no address of its own. The page works without one.
    }
    this.#address = address;
    this.#gesture = gesture;
  }
}
