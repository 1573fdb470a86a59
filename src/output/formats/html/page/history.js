// The chart of a profile over time, on which a range is picked.

import { element, elementOf } from "./dom.js";
import { Kind } from "./profile.js";

const HEIGHT = 64;
const AXIS = 16;

/** @typedef {import("./selection.js").Range} Range */

export class HistoryChart {
  #canvas = elementOf("bars", HTMLCanvasElement);
  #content;
  #slices;
  /** @type {Range} */
  #range = null;
  /** @type {number | null} the slice at which a drag has started */
  #anchor = null;
  /** @type {{of: object | null, values: Float64Array}[]} of the view and of the search */
  #sums = [];

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./clock.js").Clock} clock
   * @param {import("./graph.js").Content} content
   * @param {(range: Range, gesture?: string) => void} onPick
   */
  constructor(profile, clock, content, onPick) {
    const canvas = this.#canvas;

    this.profile = profile;
    this.clock = clock;
    this.#slices = profile.about.slices;
    this.#content = content;
    this.onPick = onPick;

    element("history").hidden = false;
    element("all-times").addEventListener("click", () => onPick(null));
    new ResizeObserver(() => this.#paint()).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.#anchor = this.#sliceAt(event.offsetX);
      this.#drag(event);
    });
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    canvas.addEventListener("pointerleave", () => this.#describe(this.#range));
    // The finger has scrolled the page instead.
    canvas.addEventListener("pointercancel", () => this.show(this.#content));
    // Only now does the graph follow, so that dragging is smooth however large that is.
    canvas.addEventListener("lostpointercapture", () => {
      this.#anchor = null;
      onPick(this.#range);
    });
    canvas.addEventListener("keydown", (event) => this.#press(event));
  }

  /** @param {import("./graph.js").Content} content */
  show(content) {
    const { view } = content.tree;
    const { search } = content;

    this.#content = content;
    this.#range = view.selection.range;
    this.#sums = [view, search].map((of, i) => {
      if (this.#sums[i]?.of === of) return this.#sums[i];
      const samples = of === view ? view.samples : view.samples.filter((_, r) => search?.depths[r]);
      return { of, values: this.profile.sumBySlice(samples) };
    });
    element("all-times").hidden = !this.#range;
    this.#describe(this.#range);
    this.#paint();
  }

  /** @param {number} ms */
  #x(ms) {
    return ((ms - this.clock.startMs) / this.clock.lengthMs) * this.#canvas.clientWidth;
  }

  /**
   * The nearest, since there are gaps where nothing was profiled.
   * @param {number} x
   */
  #sliceAt(x) {
    const gaps = this.#slices.map(([start, end]) => Math.max(this.#x(start) - x, x - this.#x(end)));
    return gaps.indexOf(Math.min(...gaps));
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const here = this.#sliceAt(event.offsetX);

    if (this.#anchor === null) return this.#describe([here, here]);
    this.#range = [Math.min(this.#anchor, here), Math.max(this.#anchor, here)];
    this.#describe(this.#range);
    this.#paint();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const step = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    const last = this.#slices.length - 1;
    const [from, to] = this.#range ?? (step > 0 ? [-1, -1] : [last + 1, last + 1]);

    if (!step) return;
    event.preventDefault();
    if (event.shiftKey && this.#range) {
      this.onPick([from, Math.min(Math.max(to + step, from), last)], "stepping through time");
    } else if (from + step >= 0 && to + step <= last) {
      this.onPick([from + step, to + step], "stepping through time");
    }
  }

  /**
   * @param {number} value
   * @param {number} ms
   */
  #rateText(value, ms) {
    const { measure } = this.profile.about;
    const { isTime, text } = this.#content.amounts;
    const perSecond = (1000 * value) / (ms || 1);

    if (!isTime) return `${text(Math.round(perSecond))} a second`;
    return `${(perSecond / 1e9).toFixed(2)} ${measure === "wall time" ? "threads" : "CPUs"}`;
  }

  /** @param {Range} range */
  #describe(range) {
    const [from, to] = range ?? [0, this.#slices.length - 1];
    const slices = this.#slices.slice(from, to + 1);
    const value = this.#sums[0].values.subarray(from, to + 1).reduce((sum, v) => sum + v, 0);
    const ms = slices.reduce((sum, [, , covered]) => sum + covered, 0);

    element("range").textContent =
      `${this.clock.spanText([from, to])}: ${this.#rateText(value, ms)}`;
  }

  #paint() {
    const canvas = this.#canvas;
    const context = canvas.getContext("2d");
    const { palette } = this.#content;
    const [all, matched] = this.#sums.map(({ values }) =>
      values.map((value, i) => value / (this.#slices[i][2] || 1)),
    );
    if (!context || !all) return;
    const peak = Math.max(...all);
    const [from, to] = this.#range ?? [0, Infinity];

    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(HEIGHT * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    this.#slices.forEach(([start, end], i) => {
      const x = Math.round(this.#x(start));
      const room = Math.round(this.#x(end)) - x;
      /** @type {(rate: number, colour: string) => void} */
      const bar = (rate, colour) => {
        const height = rate ? Math.max(((HEIGHT - AXIS) * rate) / peak, 1) : 0;
        context.fillStyle = colour;
        context.fillRect(x, HEIGHT - AXIS - height, room > 3 ? room - 1 : room || 1, height);
      };

      // The pale column tells an idle time from one that was not profiled.
      context.globalAlpha = this.#range && i >= from && i <= to ? 0.12 : 0.04;
      context.fillStyle = palette.pageInk;
      context.fillRect(x, 0, room || 1, HEIGHT - AXIS);
      context.globalAlpha = i >= from && i <= to ? 1 : 0.35;
      bar(all[i], palette.ofKind(Kind.PYTHON));
      bar(matched[i], palette.match);
    });
    this.#paintAxis(context);
    element("peak").textContent = `Peak ${this.#rateText(peak, 1)}.`;
  }

  /** @param {CanvasRenderingContext2D} context */
  #paintAxis(context) {
    context.globalAlpha = 0.65;
    context.fillStyle = this.#content.palette.pageInk;
    context.font = "11px system-ui, sans-serif";
    for (const { ms, text } of this.clock.ticks(this.#canvas.clientWidth)) {
      context.fillRect(Math.round(this.#x(ms)), HEIGHT - AXIS, 1, 5);
      context.fillText(text, this.#x(ms) + 4, HEIGHT - 3);
    }
  }
}
