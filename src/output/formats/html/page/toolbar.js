// The controls above the graph.

import { shareText } from "./amounts.js";
import { element, elementOf } from "./dom.js";
import { SWITCHES } from "./settings.js";

const PLURALS = new Map([
  ["process", "processes"],
  ["pid", "PIDs"],
]);

/** A menu with more than this is no use; grouping and the search still reach the rest. */
const MOST_CHOICES = 1000;

/**
 * @typedef {import("./settings.js").Settings} Settings
 * @typedef {(change: Partial<Settings>) => void} OnChange
 */

export class Toolbar {
  #settings;
  #search = elementOf("search", HTMLInputElement);
  #groups = elementOf("groups", HTMLSelectElement);
  /** @type {Map<string, HTMLSelectElement>} */
  #filters = new Map();

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {Settings} settings
   * @param {OnChange} onChange
   */
  constructor(profile, settings, onChange) {
    this.#settings = settings;

    for (const name of SWITCHES) {
      element(name).addEventListener("click", () => onChange({ [name]: !this.#settings[name] }));
    }
    this.#search.addEventListener("input", () => onChange({ query: this.#search.value }));
    for (const key of profile.about.keys) this.#addFilter(profile, key, onChange);

    const lists = [
      profile.about.groupBy.join(),
      settings.groupBy.join(),
      ...this.#filters.keys(),
      "",
    ];
    for (const list of new Set(lists)) {
      this.#groups.add(new Option(list ? `By ${list.replaceAll(",", ", ")}` : "No groups", list));
    }
    this.#groups.addEventListener("change", () => {
      onChange({ groupBy: this.#groups.value.split(",").filter((key) => key) });
    });
  }

  /** @param {Settings} settings */
  show(settings) {
    this.#settings = settings;
    for (const name of SWITCHES) element(name).setAttribute("aria-pressed", String(settings[name]));
    if (this.#search.value !== settings.query) this.#search.value = settings.query;
    this.#groups.value = settings.groupBy.join();
    for (const [key, menu] of this.#filters) {
      menu.value = settings.filters.get(key) ?? "";
      menu.classList.toggle("active", settings.filters.has(key));
    }
  }

  /**
   * Adds a menu for a key, unless all samples agree on it.
   * @param {import("./profile.js").Profile} profile
   * @param {string} key
   * @param {OnChange} onChange
   */
  #addFilter(profile, key, onChange) {
    const choices = profile.choices(key);
    if (choices.length < 2 && !this.#settings.filters.has(key)) return;

    const menu = document.createElement("select");
    menu.id = `filter-${key}`;
    menu.setAttribute("aria-label", `Filter by ${key}`);
    menu.add(new Option(`All ${PLURALS.get(key) ?? `${key}s`}`, ""));
    for (const [text, value] of choices.slice(0, MOST_CHOICES)) {
      if (text) menu.add(new Option(`${text} · ${shareText(value, profile.total)}`, text));
    }
    menu.addEventListener("change", () => {
      const filters = new Map(this.#settings.filters).set(key, menu.value);
      if (!menu.value) filters.delete(key);
      onChange({ filters });
    });
    this.#filters.set(key, menu);
    element("filters").append(menu);
  }
}
