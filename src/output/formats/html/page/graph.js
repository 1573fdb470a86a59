// The flame graph under the user's hands: pointing, scrolling, and moving by key.

import { element, elementOf } from "./dom.js";
import { Layout, ROW_HEIGHT } from "./layout.js";
import { Painter } from "./painter.js";
import { describeBox, hideTooltip, showTooltip } from "./tooltip.js";
import { lineage } from "./tree.js";

/** How many of its callers stay in sight above a box that has been zoomed to. */
const CONTEXT_ROWS = 3;

/**
 * @typedef {import("./tree.js").Box} Box
 * @typedef {object} Content
 * @property {import("./tree.js").Tree} tree
 * @property {Box} zoom
 * @property {import("./search.js").Search | null} search
 * @property {number | null} picked  a function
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
    this.#setCursor(null);

    new ResizeObserver(() => this.show(this.#content)).observe(this.#port);
    this.#port.addEventListener("scroll", () => this.#repaint());
    this.#canvas.addEventListener("mousemove", (event) => this.#point(event));
    this.#canvas.addEventListener("mouseleave", () => this.#setCursor(null));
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
      this.#setCursor(null);
    }
    this.#repaint();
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
        this.#moveTo(box.parent ?? box);
        return true;
      case "ArrowDown":
        this.#moveTo(lineage(zoom)[box.depth + 1] ?? tree.children(box)[0] ?? box);
        return true;
      case "ArrowLeft":
        this.#moveTo(this.#beside(box, -1));
        return true;
      case "ArrowRight":
        this.#moveTo(this.#beside(box, 1));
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
      const scene = { ...this.#content, layout: this.#layout, cursor: this.#cursor };
      this.#paintIsDue = false;
      this.#painter.paint(scene, this.#port.scrollTop, this.#port.clientHeight);
    });
  }

  /** @param {MouseEvent} event */
  #boxUnder(event) {
    return this.#layout.boxAt(event.offsetX, event.offsetY + this.#port.scrollTop);
  }

  /** @param {MouseEvent} event */
  #point(event) {
    this.#setCursor(this.#boxUnder(event));
    this.#canvas.style.cursor = this.#cursor ? "pointer" : "";
    if (this.#cursor) showTooltip(event.clientX, event.clientY);
  }

  /** @param {Box | null} box */
  #setCursor(box) {
    const { amounts, tree, zoom } = this.#content;
    const { name, value, other } = box ?? zoom;
    const { before, now } = tree.view.sides(value, other);
    const change = tree.view.isDiff ? `, ${amounts.signed(now - before)}` : "";

    element("position").textContent =
      `${name.text}: ${amounts.share(value)}, ${amounts.text(value)}${change}`;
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

  /** @param {Box} box */
  #moveTo(box) {
    const port = this.#port;
    const y = box.depth * ROW_HEIGHT;
    const { left, top } = port.getBoundingClientRect();

    port.scrollTop = Math.min(y, Math.max(port.scrollTop, y + ROW_HEIGHT - port.clientHeight));
    this.#setCursor(box);
    showTooltip(left + this.#layout.place(box).x, top + y + ROW_HEIGHT / 2 - port.scrollTop);
  }
}
