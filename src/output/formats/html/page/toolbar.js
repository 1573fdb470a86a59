// The controls above the graph.

import { shareText } from "./amounts.js";
import { element, elementOf, setPressed } from "./dom.js";
import { pluralOf } from "./labels.js";
import { SWITCHES, withFilter } from "./settings.js";

/** A menu with more than this is no use; the label's table has the rest. */
const MOST_CHOICES = 1000;

export class Toolbar {
  #content;
  #onChange;
  #search = elementOf("search", HTMLInputElement);
  #groups = elementOf("groups", HTMLSelectElement);
  /** @type {Map<string, HTMLSelectElement>} */
  #filters = new Map();
  /** @type {import("./labels.js").LabelSums | undefined} what the menus' figures are of */
  #labelSums;

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {string[]} keys  those that get a filter
   * @param {import("./graph.js").Content} content
   * @param {import("./settings.js").OnChange} onChange
   */
  constructor(profile, keys, content, onChange) {
    this.#content = content;
    this.#onChange = onChange;
    /** A switch that would change nothing is left out. */
    this.useful = {
      own: profile.names.some(({ own }) => own),
      idle: profile.samples.some(({ idle }) => idle),
    };

    for (const name of SWITCHES) {
      element(name).addEventListener("click", () => {
        onChange({ [name]: !this.#content.settings[name] });
      });
    }
    this.#search.addEventListener("input", () => onChange({ query: this.#search.value }, "typing"));
    element("clear-search").addEventListener("click", () => onChange({ query: "" }));
    for (const key of keys) this.#addFilter(key);

    const groupable = keys.filter((key) => !key.includes(","));
    for (const list of [profile.about.groupBy.join(), ...groupable, ""]) this.#offerGroups(list);
    this.#groups.addEventListener("change", () => {
      onChange({ groupBy: this.#groups.value.split(",").filter((key) => key) });
    });
  }

  /** @param {import("./graph.js").Content} content */
  show(content) {
    const { settings, labelSums } = (this.#content = content);

    for (const name of SWITCHES) setPressed(name, settings[name]);
    element("own").hidden = !this.useful.own && !settings.own;
    element("idle").hidden = !this.useful.idle;
    if (this.#search.value !== settings.query) this.#search.value = settings.query;
    this.#offerGroups(settings.groupBy.join());
    this.#groups.value = settings.groupBy.join();

    if (labelSums === this.#labelSums) return;
    this.#labelSums = labelSums;
    for (const key of settings.filters.keys()) this.#addFilter(key);
    for (const [key, menu] of this.#filters) this.#fillFilter(key, menu);
  }

  /** @param {string} list */
  #offerGroups(list) {
    if ([...this.#groups.options].some(({ value }) => value === list)) return;
    this.#groups.add(new Option(list ? `By ${list.replaceAll(",", ", ")}` : "No groups", list));
  }

  /** @param {string} key */
  #addFilter(key) {
    if (this.#filters.has(key)) return;
    const menu = document.createElement("select");

    menu.id = `filter-${key}`;
    menu.setAttribute("aria-label", `Filter by ${key}`);
    menu.addEventListener("change", () => {
      this.#onChange(withFilter(this.#content.settings, key, menu.value));
    });
    this.#filters.set(key, menu);
    element("filters").append(menu);
  }

  /**
   * Offers the values that the rest of the selection leaves, each with its share of that.
   * @param {string} key
   * @param {HTMLSelectElement} menu
   */
  #fillFilter(key, menu) {
    const { settings, labelSums } = this.#content;
    const { sums, whole } = labelSums.of(key);
    const chosen = settings.filters.get(key) ?? "";
    const plural = pluralOf(key);
    const listed = sums.filter(({ name }, i) => i < MOST_CHOICES || name.text === chosen);
    const values = new Map(listed.map((sum) => [sum.name.text, labelSums.widthOf(sum)]));

    if (chosen && !values.has(chosen)) values.set(chosen, 0);
    menu.replaceChildren(
      new Option(plural ? `All ${plural}` : `Any ${key}`, ""),
      ...[...values].map(
        ([text, value]) => new Option(`${text} · ${shareText(value, whole)}`, text),
      ),
    );
    menu.value = chosen;
    menu.classList.toggle("active", chosen !== "");
  }
}
