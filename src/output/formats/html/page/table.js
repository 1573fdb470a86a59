// The table of functions, and beside it the callers and callees of the one that is picked.

import { countText } from "./amounts.js";
import { element, make } from "./dom.js";
import { sumCalls, sumFunctions } from "./functions.js";
import { nameNodes } from "./tooltip.js";

/** Rows are added this many at a time: a browser is slow to lay out tens of thousands. */
const PAGE = 100;

/** @typedef {import("./functions.js").Sum} Sum */

/** Each column's order when it is first chosen. */
const COLUMNS = /** @type {Record<string, (a: Sum, b: Sum) => number>} */ ({
  self: (a, b) => b.self - a.self,
  total: (a, b) => b.total - a.total,
  selfChange: (a, b) => b.selfChange - a.selfChange,
  totalChange: (a, b) => b.totalChange - a.totalChange,
  text: (a, b) => (a.name.text < b.name.text ? -1 : Number(a.name.text > b.name.text)),
});

export class Table {
  #content;
  /** @type {import("./view.js").View | null} what the sums are of */
  #view = null;
  /** @type {Sum[]} */
  #sums = [];
  #column = "self";
  #direction = 1;
  #limit = PAGE;

  /**
   * @param {import("./graph.js").Content} content
   * @param {(functionId: number) => void} onPick
   */
  constructor(content, onPick) {
    this.#content = content;
    this.onPick = onPick;
    if (content.tree.view.isDiff) this.#column = "selfChange";

    for (const column of Object.keys(COLUMNS)) {
      element(`sort-${column}`).addEventListener("click", () => {
        this.#direction = column === this.#column ? -this.#direction : 1;
        this.#column = column;
        this.#sort();
        this.#listFunctions();
      });
    }
    element("more").addEventListener("click", () => {
      this.#limit += PAGE;
      this.#listFunctions();
    });
  }

  /** @param {import("./graph.js").Content} content */
  show(content) {
    this.#content = content;
    if (content.tree.view !== this.#view) {
      this.#view = content.tree.view;
      this.#sums = sumFunctions(this.#view);
      this.#sort();
    }
    this.#listFunctions();
    this.#listCalls();
  }

  #sort() {
    const compare = COLUMNS[this.#column];
    const ascending = (this.#column === "text") === this.#direction > 0;

    this.#sums.sort((a, b) => this.#direction * compare(a, b) || b.total - a.total);
    this.#limit = PAGE;
    for (const column of Object.keys(COLUMNS)) {
      element(`sort-${column}`).parentElement?.removeAttribute("aria-sort");
    }
    const heading = element(`sort-${this.#column}`).parentElement;
    heading?.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  }

  #listFunctions() {
    const { search, picked } = this.#content;
    const sums = search ? this.#sums.filter(({ name }) => search.functions[name.id]) : this.#sums;
    const rows = sums
      .slice(0, this.#limit)
      .map((sum) => this.#row(sum, [sum.self, sum.total], [sum.selfChange, sum.totalChange]));
    const hadFocus = element("panel").querySelector("tr:focus");
    const current = rows[sums.findIndex(({ name }) => name.id === picked)];

    element("functions").replaceChildren(...rows);
    element("more").hidden = sums.length <= this.#limit;
    element("more").textContent = `Show more of ${countText(sums.length)}`;
    current?.setAttribute("aria-current", "true");
    makeTabStop(current ?? rows[0]);
    if (hadFocus) (current ?? rows[0])?.focus({ preventScroll: true });
  }

  #listCalls() {
    const { tree, picked, palette } = this.#content;

    element("hint").hidden = picked !== null;
    element("calls").hidden = picked === null;
    if (picked === null) return;

    element("picked").replaceChildren(...nameNodes(tree.view.names[picked], palette));
    for (const [id, sums] of Object.entries(sumCalls(tree.view, picked))) {
      const rows = sums.slice(0, PAGE).map((sum) => this.#row(sum, [sum.total], [sum.totalChange]));
      const rest = make("td", "faint", `and ${countText(sums.length - PAGE)} more`);
      makeTabStop(rows[0]);
      if (sums.length > PAGE) rows.push(make("tr", "", make("td", ""), rest));
      element(id).replaceChildren(...rows);
    }
  }

  /**
   * @param {Sum} sum
   * @param {number[]} values
   * @param {number[]} changes
   */
  #row({ name }, values, changes) {
    const { amounts, palette, tree } = this.#content;
    const cells = values.map((value) => {
      const text = make("span", "faint", amounts.text(value));
      const cell = make("td", "amount", text, " ", make("b", "", amounts.share(value)));
      cell.style.setProperty("--share", String(value / amounts.whole));
      return cell;
    });
    for (const change of tree.view.isDiff ? changes : []) {
      const trend = change > 0 ? "grew" : change < 0 ? "shrank" : "faint";
      cells.push(make("td", `change ${trend}`, change ? amounts.signed(change) : "0"));
    }
    const row = make("tr", "", ...cells, make("td", "", ...nameNodes(name, palette)));

    row.tabIndex = -1;
    row.title = `${name.text}\n${name.path}`.trim();
    row.addEventListener("click", () => this.onPick(name.id));
    row.addEventListener("keydown", pressOnRow);
    return row;
  }
}

/**
 * Tab reaches one row of each list; from there the arrow keys do.
 * @param {HTMLElement | undefined} row
 */
function makeTabStop(row) {
  if (row) row.tabIndex = 0;
}

/**
 * @this {HTMLElement}
 * @param {KeyboardEvent} event
 */
function pressOnRow(event) {
  if (event.key === "Enter") {
    this.click();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const next = event.key === "ArrowDown" ? this.nextSibling : this.previousSibling;
    if (next instanceof HTMLElement) next.focus();
  } else {
    return;
  }
  event.preventDefault();
}
