// Where the boxes of a zoomed tree lie.

import { lineage } from "./tree.js";

export const ROW_HEIGHT = 20;
const THINNEST = 2;

/**
 * A box with its place in pixels. Neighbours that are too thin to draw become one strand, which
 * hangs down as far as the deepest of them.
 * @typedef {import("./tree.js").Box} Box
 * @typedef {{box: Box, x: number, width: number}} Placed
 * @typedef {{boxes: Box[], x: number, width: number, deepest: number}} Strand
 */

export class Layout {
  /** @type {Placed[][]} */
  #levels;
  /** @type {Strand[]} of the levels that have been asked for */
  strands = [];

  /**
   * @param {import("./tree.js").Tree} tree
   * @param {Box} zoom  the box that takes the whole width
   * @param {number} width
   */
  constructor(tree, zoom, width) {
    this.tree = tree;
    this.zoom = zoom;
    this.width = width;
    this.#levels = lineage(zoom).map((box) => (box.value ? [{ box, x: 0, width }] : []));
  }

  /**
   * The boxes at one depth, from the left.
   * @param {number} depth
   */
  level(depth) {
    const levels = this.#levels;
    while (levels.length <= depth) {
      levels.push(levels[levels.length - 1].flatMap(({ box }) => this.#placeChildren(box)));
    }
    return levels[depth] ?? [];
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  boxAt(x, y) {
    const depth = Math.floor(y / ROW_HEIGHT);
    /** @param {Placed | Strand} span */
    const covers = (span) => x >= span.x && x < span.x + span.width;
    return (
      this.level(depth).find(covers)?.box ??
      this.strands.find((s) => covers(s) && s.boxes[0].depth <= depth && depth <= s.deepest)
        ?.boxes[0] ??
      null
    );
  }

  /**
   * @param {Box} box  on the way to the zoomed box, or below it
   * @returns {Placed}
   */
  place(box) {
    if (box.depth <= this.zoom.depth) return { box, x: 0, width: this.width };
    const scale = this.width / this.zoom.value;
    return { box, x: (box.offset - this.zoom.offset) * scale, width: box.value * scale };
  }

  /** @param {Box} parent */
  #placeChildren(parent) {
    const wide = [];
    /** @type {Strand | null} */
    let strand = null;

    for (const box of this.tree.children(parent)) {
      const placed = this.place(box);
      if (placed.width >= THINNEST) {
        wide.push(placed);
        continue;
      }
      if (!strand || strand.width >= 1) {
        strand = { boxes: [], x: placed.x, width: 0, deepest: 0 };
        this.strands.push(strand);
      }
      strand.boxes.push(box);
      strand.width += placed.width;
      strand.deepest = Math.max(strand.deepest, box.deepest);
    }
    return wide;
  }
}
