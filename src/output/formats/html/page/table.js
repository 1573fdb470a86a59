// The table of functions, or of the values of one label.

import { countText } from "./amounts.js";
import { amountColumns } from "./columns.js";
import { element, make } from "./dom.js";
import { sumFunctions } from "./functions.js";
import { titleOf } from "./labels.js";
import { fillTable, PAGE, sumRow, valueRows } from "./rows.js";

/** @typedef {import("./functions.js").Sum} Sum */

export class Table {
  #content;
  #onChange;
  /** @type {Map<string, HTMLElement>} by key, and "" for functions */
  #tabs = new Map();
  /** @type {Map<string, HTMLElement>} by column */
  #headings = new Map();
  /** @type {{view: object, byLine?: Uint8Array, sums: Sum[]} | undefined} */
  #functions;
  #limit = PAGE;

  /**
   * @param {string[]} keys
   * @param {import("./graph.js").Content} content
   * @param {import("./settings.js").OnChange} onChange
   */
  constructor(keys, content, onChange) {
    const { isDiff } = content.tree.view;

    this.#content = content;
    this.#onChange = onChange;
    this.columns = [...amountColumns("self", isDiff), ...amountColumns("total", isDiff)];
    for (const { id, title } of this.columns) this.#addHeading(id, title, "amount");
    this.#addHeading("text", "", "name");

    for (const list of ["", ...keys]) {
      const tab = make("button", "", list ? titleOf(list) : "Functions");
      tab.id = list ? `values-${list}` : "list-functions";
      tab.addEventListener("click", () => onChange({ list }));
      this.#tabs.set(list, tab);
    }
    element("lists").append(...this.#tabs.values());
    element("more").addEventListener("click", () => {
      this.#limit += PAGE;
      this.show(this.#content);
    });
  }

  /** @param {import("./graph.js").Content} content */
  show(content) {
    const { list, sort, reversed } = content.settings;
    const last = this.#content.settings;
    // A label's values have no time of their own.
    const columns = this.columns.filter(({ of }) => !list || of === "total");
    const column = list ? sort.replace("self", "total") : sort;

    if (list !== last.list || sort !== last.sort || reversed !== last.reversed) {
      this.#limit = PAGE;
      element("listing").scrollTop = 0;
    }
    this.#content = content;
    for (const [key, tab] of this.#tabs) tab.setAttribute("aria-pressed", String(key === list));
    this.#showHeadings(columns, column);

    const sums = list ? content.labelSums.of(list).sums : this.#functionSums();
    const shown = this.#sorted(sums, column).slice(0, this.#limit);
    fillTable("functions", list ? [] : this.#functionRows(shown, columns));
    fillTable("values", list ? valueRows(list, shown, columns, content, this.#onChange) : []);
    element("more").hidden = sums.length <= this.#limit;
    element("more").textContent = `Show more of ${countText(sums.length)}`;
    element("no-rows").hidden = sums.length > 0;
  }

  /**
   * @param {string} id
   * @param {string} title
   * @param {string} className
   */
  #addHeading(id, title, className) {
    const [word, ...rest] = title.split(/(?= )/);
    const button = make("button", "", make("span", "", word), ...rest);

    button.id = `sort-${id}`;
    button.addEventListener("click", () => {
      const { reversed } = this.#content.settings;
      const again = this.#headings.get(id)?.hasAttribute("aria-sort") ?? false;
      this.#onChange({ sort: id, reversed: again && !reversed });
    });
    this.#headings.set(id, element("headings").appendChild(make("th", className, button)));
  }

  /**
   * @param {import("./columns.js").Column[]} columns
   * @param {string} sorted
   */
  #showHeadings(columns, sorted) {
    const { list, reversed } = this.#content.settings;
    const order = (sorted === "text") === reversed ? "descending" : "ascending";

    element("sort-text").textContent = list || "Function";
    for (const [id, heading] of this.#headings) {
      heading.hidden = id !== "text" && !columns.some((column) => column.id === id);
      if (id === sorted) heading.setAttribute("aria-sort", order);
      else heading.removeAttribute("aria-sort");
    }
  }

  /** Those that match the search. Where only some lines of a function do, those lines. */
  #functionSums() {
    const { tree, search } = this.#content;
    const byLine = search?.partly.includes(1) ? search.partly : undefined;

    if (this.#functions?.view !== tree.view || this.#functions.byLine !== byLine) {
      this.#functions = { view: tree.view, byLine, sums: sumFunctions(tree.view, byLine) };
    }
    return this.#functions.sums.filter(({ name }) => !search || search.names[name.id]);
  }

  /**
   * @param {Sum[]} sums
   * @param {string} id
   */
  #sorted(sums, id) {
    const amount = this.columns.find((column) => column.id === id)?.amount;
    const direction = this.#content.settings.reversed ? -1 : 1;
    /** @type {(a: Sum, b: Sum) => number} */
    const compare = amount
      ? (a, b) => amount(b) - amount(a)
      : (a, b) => (a.name.text < b.name.text ? -1 : Number(a.name.text > b.name.text));

    return [...sums].sort((a, b) => direction * compare(a, b) || b.total - a.total);
  }

  /**
   * @param {Sum[]} sums
   * @param {import("./columns.js").Column[]} columns
   */
  #functionRows(sums, columns) {
    return sums.map((sum) => {
      const { functionId } = sum.name;
      const current = functionId === this.#content.settings.picked;
      const row = sumRow(sum, columns, this.#content, () => {
        this.#onChange({ picked: current ? null : functionId });
        // On a phone it lies below the table.
        element("picked").scrollIntoView({ block: "nearest" });
      });
      if (current) row.setAttribute("aria-current", "true");
      return row;
    });
  }
}
