// Draws the part of a layout that is scrolled into sight.

import { ROW_HEIGHT } from "./layout.js";

const FONT = "12px system-ui, sans-serif";
const PADDING = 5;
const NARROWEST_LABEL = 28;
const LONGEST_LABEL = 600;

// Opacities.
const FADED = 0.3;
const STRAND = 0.45;
const PART_ON_DARK = 0.55;

/**
 * @typedef {object} Scene
 * @property {import("./layout.js").Layout} layout
 * @property {import("./palette.js").Palette} palette
 * @property {import("./search.js").Search | null} search
 * @property {number | null} picked  the function whose boxes are outlined
 * @property {import("./tree.js").Box | null} cursor
 */

export class Painter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const context = canvas.getContext("2d");
    if (!context) throw new Error("this browser cannot draw on a canvas");
    this.context = context;
  }

  /**
   * @param {Scene} scene
   * @param {number} top  how far the graph is scrolled
   * @param {number} height
   */
  paint(scene, top, height) {
    const { layout, cursor } = scene;
    const last = Math.floor((top + height) / ROW_HEIGHT);

    this.#clear(layout.width, top, height);
    for (let depth = Math.floor(top / ROW_HEIGHT); depth <= last; depth++) {
      for (const placed of layout.level(depth)) this.#box(scene, placed);
    }
    for (const strand of layout.strands) this.#strand(scene, strand);
    if (cursor) this.#outline(layout.place(cursor), scene.palette.pageInk, 2);
  }

  /**
   * @param {number} width
   * @param {number} top
   * @param {number} height
   */
  #clear(width, top, height) {
    const { context } = this;
    const { canvas } = context;
    const ratio = window.devicePixelRatio;

    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    context.setTransform(ratio, 0, 0, ratio, 0, -Math.round(top * ratio));
    context.font = FONT;
    context.textBaseline = "middle";
  }

  /**
   * @param {Scene} scene
   * @param {import("./layout.js").Placed} placed
   */
  #box({ layout, palette, search, picked }, placed) {
    const { context } = this;
    const { name, depth } = placed.box;
    const matched = search ? search.of(placed.box) / placed.box.value : 0;
    const faded = matched < 1 && (search || depth < layout.zoom.depth);
    const x = Math.round(placed.x);
    const width = Math.round(placed.x + placed.width) - x - 1;

    context.globalAlpha = faded ? FADED : 1;
    context.fillStyle = matched < 1 ? palette.ofBox(layout.tree.view, placed.box) : palette.match;
    context.beginPath();
    context.roundRect(x, depth * ROW_HEIGHT, width, ROW_HEIGHT - 1, width > 8 ? 2 : 0);
    context.fill();
    if (faded && matched) {
      // Only some of its lines match. The label lies across both parts, in the faded one's ink.
      context.globalAlpha = palette.dark ? PART_ON_DARK : 1;
      context.fillStyle = palette.match;
      context.fillRect(x, depth * ROW_HEIGHT, Math.max(matched * width, 1), ROW_HEIGHT - 1);
    }
    context.globalAlpha = faded ? 0.8 : 1;
    context.fillStyle = faded ? palette.pageInk : palette.ink;
    if (width >= NARROWEST_LABEL) this.#label(placed);
    if (name.functionId === picked) this.#outline(placed, palette.pageInk, 1);
  }

  /** @param {import("./layout.js").Placed} placed */
  #label({ box, x, width }) {
    const { context } = this;
    const { bare, text } = box.name;
    const y = (box.depth + 0.5) * ROW_HEIGHT;
    const room = width - 2 * PADDING;
    const name = this.#shorten(bare, room);
    const used = context.measureText(name).width;

    context.fillText(name, x + PADDING, y);
    if (name === bare && room - used > 2 * NARROWEST_LABEL) {
      context.globalAlpha *= 0.7;
      context.fillText(this.#shorten(text.slice(bare.length), room - used), x + PADDING + used, y);
    }
  }

  /**
   * @param {string} text
   * @param {number} room
   */
  #shorten(text, room) {
    let shown = text.slice(0, LONGEST_LABEL);
    const characters = [...shown];

    for (let width; characters.length && (width = this.context.measureText(shown).width) > room;) {
      characters.length = Math.floor((characters.length * room) / width);
      shown = `${characters.join("")}…`;
    }
    return characters.length ? shown : "";
  }

  /**
   * @param {Scene} scene
   * @param {import("./layout.js").Strand} strand
   */
  #strand({ layout, palette, search }, { boxes, x, width, deepest }) {
    const { context } = this;
    const { name, depth } = boxes[0];
    const value = boxes.reduce((sum, box) => sum + box.value, 0);
    const other = boxes.reduce((sum, box) => sum + box.other, 0);
    const height = (deepest - depth + 1) * ROW_HEIGHT - 1;
    const matched = search ? boxes.reduce((sum, box) => sum + search.within(box), 0) : 0;

    context.globalAlpha = (search ? FADED : 1) * STRAND;
    context.fillStyle = palette.ofBox(layout.tree.view, { name, value, other });
    context.fillRect(x, depth * ROW_HEIGHT, Math.max(width, 0.5), height);
    if (!matched) return;

    // One match among hundreds must show, but not as if all of them matched.
    context.globalAlpha = 0.25 + (0.6 * matched) / value;
    context.fillStyle = palette.match;
    context.fillRect(x, depth * ROW_HEIGHT, Math.max(width, 1), height);
  }

  /**
   * @param {import("./layout.js").Placed} placed
   * @param {string} colour
   * @param {number} thickness
   */
  #outline({ box, x, width }, colour, thickness) {
    const { context } = this;
    const left = Math.round(x);

    context.globalAlpha = 1;
    context.strokeStyle = colour;
    context.lineWidth = thickness;
    context.strokeRect(
      left + thickness / 2,
      box.depth * ROW_HEIGHT + thickness / 2,
      Math.max(Math.round(x + width) - left - 1 - thickness, 0),
      ROW_HEIGHT - 1 - thickness,
    );
  }
}
