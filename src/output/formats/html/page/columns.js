// The columns of the tables.

import { make } from "./dom.js";

/**
 * @typedef {import("./functions.js").Sum} Sum
 * @typedef {import("./amounts.js").Amounts} Amounts
 * @typedef {object} Column
 * @property {string} id
 * @property {string} title
 * @property {"self" | "total"} of
 * @property {(sum: Sum) => number} amount
 * @property {(amount: number, amounts: Amounts, sum: Sum) => HTMLElement} cell
 */

/**
 * @param {HTMLElement} cell
 * @param {number} length  from 0 to 1
 */
export function setBar(cell, length) {
  cell.style.setProperty("--share", String(length));
}

/** @type {Column["cell"]} */
function shareCell(amount, amounts) {
  const text = make("span", "faint", amounts.text(amount));
  const cell = make("td", "amount", text, " ", make("b", "", amounts.share(amount)));
  setBar(cell, amount / amounts.whole);
  return cell;
}

/** @type {Column["cell"]} */
function sideCell(amount, amounts) {
  return make("td", "amount", amounts.text(amount));
}

/**
 * @param {{before: number, now: number}} sides
 * @param {Amounts} amounts
 */
function changeCell(sides, amounts) {
  const change = sides.now - sides.before;
  const trend = change > 0 ? "grew" : change < 0 ? "shrank" : "faint";
  const text = `${amounts.mayBeNoise(sides) ? "~" : ""}${amounts.signed(change)}`;
  return make("td", `amount ${trend}`, change ? text : "0");
}

/**
 * @param {"self" | "total"} of
 * @param {boolean} isDiff
 * @returns {Column[]}
 */
export function amountColumns(of, isDiff) {
  const title = of === "self" ? "Self" : "Total";
  /** @param {Sum} sum */
  const now = (sum) => sum[of];
  /** @param {Sum} sum */
  const before = (sum) => (of === "self" ? sum.selfBefore : sum.totalBefore);
  /** @param {Sum} sum */
  const change = (sum) => now(sum) - before(sum);
  /** @type {Column["cell"]} */
  const cell = (_, amounts, sum) => changeCell({ before: before(sum), now: now(sum) }, amounts);

  if (!isDiff) return [{ id: of, title, of, amount: now, cell: shareCell }];
  return [
    { id: `${of}Before`, title: `${title} before`, of, amount: before, cell: sideCell },
    { id: of, title: `${title} now`, of, amount: now, cell: sideCell },
    { id: `${of}Change`, title: `${title} change`, of, amount: change, cell },
  ];
}

/**
 * All that the table can be sorted by.
 * @param {boolean} isDiff
 */
export function columnsOf(isDiff) {
  return [...amountColumns("self", isDiff), ...amountColumns("total", isDiff), { id: "text" }];
}
