// Sums by function. Each counts a sample once, however often recursion repeats the function in it.

import { Kind } from "./profile.js";

/**
 * @typedef {object} Sum
 * @property {import("./profile.js").Name} name
 * @property {number} self
 * @property {number} total
 * @property {number} selfChange  in a comparison
 * @property {number} totalChange
 */

class Tally {
  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    this.selves = new Float64Array(view.names.length);
    this.totals = new Float64Array(view.names.length);
    this.otherSelves = new Float64Array(view.names.length);
    this.otherTotals = new Float64Array(view.names.length);
    this.lastRows = new Int32Array(view.names.length).fill(-1);
  }

  /**
   * @param {number} id
   * @param {number} row
   */
  add(id, row) {
    if (this.lastRows[id] === row) return;
    this.totals[id] += this.view.values[row];
    this.otherTotals[id] += this.view.others[row];
    this.lastRows[id] = row;
  }

  /** @returns {Sum[]} the largest total first */
  sums() {
    const { selves, totals, otherSelves, otherTotals } = this;
    const sign = this.view.before ? -1 : 1;

    return this.view.names
      .filter(({ id, kind }) => (totals[id] || otherTotals[id]) && kind !== Kind.GROUP)
      .map((name) => ({
        name,
        self: selves[name.id],
        total: totals[name.id],
        selfChange: sign * (selves[name.id] - otherSelves[name.id]),
        totalChange: sign * (totals[name.id] - otherTotals[name.id]),
      }))
      .sort((a, b) => b.total - a.total);
  }
}

/** @param {import("./view.js").View} view */
function functionIds(view) {
  return Int32Array.from(view.names, (name) => name.functionId);
}

/** @param {import("./view.js").View} view */
export function sumFunctions(view) {
  const { cells, starts, values, others, size } = view;
  const ids = functionIds(view);
  const tally = new Tally(view);

  for (let row = 0; row < size; row++) {
    const end = starts[row + 1];
    for (let i = starts[row]; i < end; i++) tally.add(ids[cells[i]], row);
    tally.selves[ids[cells[end - 1]]] += values[row];
    tally.otherSelves[ids[cells[end - 1]]] += others[row];
  }
  return tally.sums();
}

/**
 * The direct callers and callees of a function, with the value that passes through each call.
 * @param {import("./view.js").View} view
 * @param {number} functionId
 */
export function sumCalls(view, functionId) {
  const { cells, starts, size } = view;
  const ids = functionIds(view);
  const [callers, callees] = [new Tally(view), new Tally(view)];

  for (let row = 0; row < size; row++) {
    for (let i = starts[row], end = starts[row + 1]; i < end; i++) {
      if (ids[cells[i]] !== functionId) continue;
      if (i > starts[row]) callers.add(ids[cells[i - 1]], row);
      if (i + 1 < end) callees.add(ids[cells[i + 1]], row);
    }
  }
  return { callers: callers.sums(), callees: callees.sums() };
}
