// Keeps the zoom on one function while the tree around it changes.

import { sameSelection } from "./selection.js";
import { lineage } from "./tree.js";

/** How many of a box's rows, the largest, are followed into another tree. */
const FOLLOWED_ROWS = 50;

/**
 * @typedef {import("./tree.js").Tree} Tree
 * @typedef {import("./tree.js").Box} Box
 * @typedef {{tree: Tree, zoom: Box}} Place
 */

/**
 * What each of a row's boxes is made from, and its name, from the root.
 * @param {Tree} tree
 * @param {number} row
 */
function stepsOf({ view, inverted }, row) {
  /** @type {[number[], unknown[]]} */
  const [cells, origins] = [[], []];
  view.shape.write(view.samples[row], cells, 0, origins);
  const steps = origins.map((origin, i) => ({ id: view.shown[cells[i]], origin }));
  return inverted ? steps.reverse() : steps;
}

/**
 * The box that has the same frame of one row, or else the nearest above it.
 * @param {Place} from
 * @param {Tree} tree  of the same samples
 * @param {number} row
 */
function followRow(from, tree, row) {
  const way = stepsOf(from.tree, row).slice(0, from.zoom.depth);
  const steps = stepsOf(tree, row);
  const depths = new Map(steps.map(({ origin }, i) => [origin, i + 1]));
  const depth = way.reduce((last, { origin }) => depths.get(origin) ?? last, 0);
  return tree.descend(steps.slice(0, depth).map(({ id }) => id));
}

/**
 * The box that stands for a zoomed one in a tree that differs in its samples or in its shape. Where
 * one box has become several, it is the largest.
 * @param {Place} from
 * @param {Tree} tree
 */
export function counterpart(from, tree) {
  const { view, rows } = from.tree;

  if (!from.zoom.parent) return tree.root;
  if (!sameSelection(view.selection, tree.view.selection)) {
    return tree.descend(lineage(from.zoom).flatMap((box) => (box.parent ? box.name.id : [])));
  }
  return [...rows.subarray(from.zoom.from, from.zoom.to)]
    .filter((row) => view.values[row])
    .sort((a, b) => view.values[b] - view.values[a])
    .slice(0, FOLLOWED_ROWS)
    .map((row) => followRow(from, tree, row))
    .reduce((largest, box) => (box.value > largest.value ? box : largest));
}
