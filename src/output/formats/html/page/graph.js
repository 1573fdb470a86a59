// The flame graph under the user's hands: pointing, scrolling, and moving by key.

import { element, elementOf } from "./dom.js";
import { Layout, ROW_HEIGHT } from "./layout.js";
import { Painter } from "./painter.js";
import { describeBox, hideTooltip, showTooltip } from "./tooltip.js";
import { lineage } from "./tree.js";

/** How many of its callers stay in sight above a box that has been zoomed to. */
const CONTEXT_ROWS = 3;
const LEGIBLE_WIDTH = 8;

/**
 * @typedef {import("./tree.js").Box} Box
 * @typedef {object} Content
 * @property {import("./settings.js").Settings} settings
 * @property {import("./labels.js").LabelSums} labelSums
 * @property {import("./tree.js").Tree} tree
 * @property {Box} zoom
 * @property {import("./search.js").Search | null} search
 * @property {import("./amounts.js").Amounts} amounts
 * @property {import("./palette.js").Palette} palette
 */

export class Graph {
  #port = element("graph");
  #canvas = elementOf("canvas", HTMLCanvasElement);
  #painter = new Painter(this.#canvas);
  #content;
  #layout;
  /** @type {Box | null} */
  #cursor = null;
  /** @type {{clientX: number, clientY: number} | null} null if keys have put the cursor there */
  #pointer = null;
  #paintIsDue = false;

  /**
   * @param {Content} content
   * @param {(box: Box) => void} onZoom
   */
  constructor(content, onZoom) {
    this.#content = content;
    this.#layout = this.#layOut();
    this.onZoom = onZoom;
    this.#port.scrollTop = (content.zoom.depth - CONTEXT_ROWS) * ROW_HEIGHT;

    new ResizeObserver(() => this.show(this.#content)).observe(this.#port);
    // Of the graph, or of the page around it.
    window.addEventListener("scroll", () => requestAnimationFrame(() => this.#settle()), true);
    this.#port.addEventListener("scroll", () => this.#repaint());
    this.#port.addEventListener("blur", () => this.#setCursor(null));
    this.#canvas.addEventListener("pointermove", (event) => this.#point(event));
    this.#canvas.addEventListener("pointerleave", () => this.#setCursor(null));
    this.#canvas.addEventListener("click", (event) => {
      const box = this.#boxUnder(event);
      if (box) onZoom(box);
    });
  }

  /** @param {Content} content */
  show(content) {
    const { zoom } = content;
    const moved = zoom !== this.#layout.zoom;

    this.#content = content;
    this.#layout = this.#layOut();
    if (moved) {
      const row = zoom.depth - this.#port.scrollTop / ROW_HEIGHT;
      if (row < 0 || row * ROW_HEIGHT > this.#port.clientHeight / 2) {
        this.#port.scrollTop = (zoom.depth - CONTEXT_ROWS) * ROW_HEIGHT;
      }
      this.#cursor = null;
    }
    if (this.#cursor) describeBox(content, this.#cursor);
    this.#settle();
  }

  /**
   * The box to zoom to for another to be seen well: the present one if that will do.
   * @param {Box} box
   */
  zoomFor(box) {
    const { zoom } = this.#content;
    const way = lineage(box);
    /** @param {Box} outer */
    const showsIt = (outer) => (box.value / outer.value) * this.#layout.width >= LEGIBLE_WIDTH;
    const inSight = way.includes(zoom) || lineage(zoom).includes(box);

    return inSight && showsIt(zoom) ? zoom : (way.find(showsIt) ?? box);
  }

  /**
   * Puts the cursor on a box, and scrolls to it.
   * @param {Box} box
   */
  moveTo(box) {
    const port = this.#port;
    const y = box.depth * ROW_HEIGHT;

    port.focus();
    port.scrollTop = Math.min(y, Math.max(port.scrollTop, y + ROW_HEIGHT - port.clientHeight));
    this.#pointer = null;
    this.#setCursor(box);
    this.#settle();
  }

  /**
   * @param {string} key
   * @returns {boolean} whether the key means anything here
   */
  press(key) {
    const { tree, zoom } = this.#content;
    const box = this.#cursor ?? zoom;

    switch (key) {
      case "ArrowUp":
        this.moveTo(box.parent ?? box);
        return true;
      case "ArrowDown":
        this.moveTo(lineage(zoom)[box.depth + 1] ?? tree.children(box)[0] ?? box);
        return true;
      case "ArrowLeft":
        this.moveTo(this.#beside(box, -1));
        return true;
      case "ArrowRight":
        this.moveTo(this.#beside(box, 1));
        return true;
      case "Enter":
        this.onZoom(box);
        return true;
      case "Backspace":
        this.onZoom(zoom.parent ?? zoom);
        return true;
      default:
        return false;
    }
  }

  #layOut() {
    const { tree, zoom } = this.#content;
    element("extent").style.height = `${(zoom.deepest + 1) * ROW_HEIGHT}px`;
    return new Layout(tree, zoom, this.#port.clientWidth);
  }

  #repaint() {
    if (this.#paintIsDue) return;
    this.#paintIsDue = true;
    requestAnimationFrame(() => {
      const { palette, search, settings } = this.#content;
      const { picked } = settings;
      const scene = { palette, search, picked, layout: this.#layout, cursor: this.#cursor };
      this.#paintIsDue = false;
      this.#painter.paint(scene, this.#port.scrollTop, this.#port.clientHeight);
    });
  }

  /** @param {{clientX: number, clientY: number}} point */
  #boxUnder({ clientX, clientY }) {
    const { left, top, bottom } = this.#port.getBoundingClientRect();
    if (clientY < top || clientY >= bottom) return null;
    return this.#layout.boxAt(clientX - left, clientY - top + this.#port.scrollTop);
  }

  /** @param {PointerEvent} event */
  #point(event) {
    if (event.pointerType === "touch") return;
    this.#pointer = event;
    this.#setCursor(this.#boxUnder(event));
    this.#canvas.style.cursor = this.#cursor ? "pointer" : "";
    if (this.#cursor) showTooltip(event.clientX, event.clientY);
  }

  /** After boxes may have moved: the tooltip follows its box, or goes with it. */
  #settle() {
    const port = this.#port;
    const left = this.#pointer && this.#boxUnder(this.#pointer) !== this.#cursor;
    const box = left ? null : this.#cursor;

    this.#setCursor(box);
    this.#repaint();
    if (!box || this.#pointer) return;

    const origin = port.getBoundingClientRect();
    const y = origin.top + (box.depth + 0.5) * ROW_HEIGHT - port.scrollTop;
    if (y < Math.max(origin.top, 0) || y > origin.bottom) hideTooltip();
    else showTooltip(origin.left + this.#layout.place(box).x, y);
  }

  /** @param {Box | null} box */
  #setCursor(box) {
    const { amounts, tree, zoom } = this.#content;
    const { name, value, other } = box ?? zoom;
    const { before, now } = tree.view.sides(value, other);
    const change = tree.view.isDiff ? `, ${amounts.signed(now - before)}` : "";
    const position = `${name.text}: ${amounts.share(value)}, ${amounts.text(value)}${change}`;

    // A screen reader says it again whenever it is set.
    if (element("position").textContent !== position) element("position").textContent = position;
    if (!box) hideTooltip();
    if (box === this.#cursor) return;
    if (box) describeBox(this.#content, box);
    this.#cursor = box;
    this.#repaint();
  }

  /**
   * The next sibling, however thin, or else the next box that is drawn at the same depth.
   * @param {Box} box
   * @param {1 | -1} step
   */
  #beside(box, step) {
    if (!box.parent || box.depth <= this.#content.zoom.depth) return box;
    const siblings = this.#content.tree.children(box.parent);
    const further = this.#layout
      .level(box.depth)
      .filter((placed) => (placed.box.offset - box.offset) * step > 0);
    return siblings[siblings.indexOf(box) + step] ?? further.at(step > 0 ? 0 : -1)?.box ?? box;
  }
}
