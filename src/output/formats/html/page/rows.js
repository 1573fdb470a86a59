// Table rows that can be picked, by pointer or by key.

import { Amounts } from "./amounts.js";
import { element, make, swatch } from "./dom.js";
import { withFilter } from "./settings.js";

/** Rows are added this many at a time: a browser is slow to lay out tens of thousands. */
export const PAGE = 100;

/**
 * A name for a heading or a table cell.
 * @param {import("./profile.js").Name} name
 * @param {import("./palette.js").Palette} palette
 */
export function nameNodes(name, palette) {
  const place = name.text.slice(name.bare.length);
  return [swatch(palette.fill(name)), make("bdi", "", name.bare), make("bdi", "faint", place)];
}

/**
 * @param {import("./functions.js").Sum} sum
 * @param {import("./columns.js").Column[]} columns
 * @param {Pick<import("./graph.js").Content, "amounts" | "palette">} content
 * @param {() => void} onPick
 */
export function sumRow(sum, columns, { amounts, palette }, onPick) {
  const { name } = sum;
  const cells = columns.map(({ amount, cell }) => cell(amount(sum), amounts, sum));
  const row = make("tr", "", ...cells, make("td", "name", ...nameNodes(name, palette)));

  row.tabIndex = -1;
  row.title = `${name.text}\n${name.path}`.trim();
  row.addEventListener("click", onPick);
  row.addEventListener("keydown", pressOnRow);
  return row;
}

/**
 * Rows for values of a label. Picking one sets the label's filter, or takes it away.
 * @param {string} key
 * @param {import("./functions.js").Sum[]} sums
 * @param {import("./columns.js").Column[]} columns
 * @param {import("./graph.js").Content} content
 * @param {import("./settings.js").OnChange} onChange
 */
export function valueRows(key, sums, columns, content, onChange) {
  const { settings, labelSums, palette } = content;
  const amounts = new Amounts(content.amounts.about, labelSums.of(key).whole);

  return sums.map((sum) => {
    const current = sum.name.text === settings.filters.get(key);
    const row = sumRow(sum, columns, { amounts, palette }, () => {
      onChange(withFilter(settings, key, current ? "" : sum.name.text));
    });
    if (current) row.setAttribute("aria-current", "true");
    return row;
  });
}

/**
 * Replaces a table's rows. Tab reaches one of them, which keeps the focus if the table had it; from
 * there the arrow keys do.
 * @param {string} id
 * @param {HTMLElement[]} rows
 */
export function fillTable(id, rows) {
  const body = element(id);
  const focused = body.querySelector(":focus");
  const stop =
    rows.find((row) => row.title === focused?.getAttribute("title")) ??
    rows.find((row) => row.hasAttribute("aria-current")) ??
    rows[0];

  body.replaceChildren(...rows);
  if (stop) stop.tabIndex = 0;
  if (focused) stop?.focus({ preventScroll: true });
}

/**
 * @this {HTMLElement}
 * @param {KeyboardEvent} event
 */
function pressOnRow(event) {
  if (event.key === "Enter" || event.key === " ") {
    this.click();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const next = event.key === "ArrowDown" ? this.nextSibling : this.previousSibling;
    if (next instanceof HTMLElement) next.focus();
  } else {
    return;
  }
  event.preventDefault();
}
