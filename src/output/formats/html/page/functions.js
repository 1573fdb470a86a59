// Sums by function. Each counts a sample once, however often recursion repeats the function in it.

import { Kind } from "./profile.js";

/**
 * @typedef {object} Sum
 * @property {import("./profile.js").Name} name
 * @property {number} self
 * @property {number} total
 * @property {number} selfBefore  in a comparison
 * @property {number} totalBefore
 */

class Tally {
  /** @param {import("./view.js").View} view */
  constructor(view) {
    const { names, before, values, others } = view;

    this.names = names;
    this.now = before ? others : values;
    this.before = before ? values : others;
    this.selves = new Float64Array(names.length);
    this.totals = new Float64Array(names.length);
    this.selvesBefore = new Float64Array(names.length);
    this.totalsBefore = new Float64Array(names.length);
    this.lastRows = new Int32Array(names.length).fill(-1);
  }

  /**
   * @param {number} id
   * @param {number} row
   */
  add(id, row) {
    if (this.lastRows[id] === row) return;
    this.totals[id] += this.now[row];
    this.totalsBefore[id] += this.before[row];
    this.lastRows[id] = row;
  }

  /**
   * @param {number} id
   * @param {number} row
   */
  addSelf(id, row) {
    this.selves[id] += this.now[row];
    this.selvesBefore[id] += this.before[row];
  }

  /** @returns {Sum[]} the largest total first */
  sums() {
    const { selves, totals, selvesBefore, totalsBefore } = this;

    return this.names
      .filter(({ id, kind }) => (totals[id] || totalsBefore[id]) && kind !== Kind.GROUP)
      .map((name) => ({
        name,
        self: selves[name.id],
        total: totals[name.id],
        selfBefore: selvesBefore[name.id],
        totalBefore: totalsBefore[name.id],
      }))
      .sort((a, b) => b.total - a.total);
  }
}

/** @param {import("./view.js").View} view */
function functionIds(view) {
  return Int32Array.from(view.names, (name) => name.functionId);
}

/**
 * @param {import("./view.js").View} view
 * @param {Uint8Array} [byLine]  1 for each function whose lines are summed apart
 */
export function sumFunctions(view, byLine) {
  const { cells, starts, size } = view;
  const ids = functionIds(view).map((functionId, id) => (byLine?.[functionId] ? id : functionId));
  const tally = new Tally(view);

  for (let row = 0; row < size; row++) {
    const end = starts[row + 1];
    for (let i = starts[row]; i < end; i++) tally.add(ids[cells[i]], row);
    tally.addSelf(ids[cells[end - 1]], row);
  }
  return tally.sums();
}

/**
 * The direct callers and callees of a function, and its lines, with what passes through each.
 * @param {import("./view.js").View} view
 * @param {number} functionId
 */
export function sumDetails(view, functionId) {
  const { cells, starts, size } = view;
  const ids = functionIds(view);
  const [callers, callees, lines] = [new Tally(view), new Tally(view), new Tally(view)];

  for (let row = 0; row < size; row++) {
    for (let i = starts[row], end = starts[row + 1]; i < end; i++) {
      if (ids[cells[i]] !== functionId) continue;
      lines.add(cells[i], row);
      if (i > starts[row]) callers.add(ids[cells[i - 1]], row);
      if (i + 1 < end) callees.add(ids[cells[i + 1]], row);
    }
  }
  return { callers: callers.sums(), callees: callees.sums(), lines: lines.sums() };
}
