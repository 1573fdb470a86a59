// The chart of a joined profile over time, on which a range is picked.

import { clockText } from "./amounts.js";
import { element, elementOf } from "./dom.js";
import { Kind } from "./profile.js";

const HEIGHT = 64;
const AXIS = 16;
const NARROWEST_TICK = 110;
const DAY = 86400;
const TICK_SECONDS = [1, 2, 5, 10, 30, 60, 300, 600, 1800, 3600, 7200, 21600, DAY / 2, DAY];

/** @typedef {import("./view.js").Range} Range */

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
   * @param {import("./graph.js").Content} content
   * @param {(range: Range) => void} onPick
   */
  constructor(profile, content, onPick) {
    const canvas = this.#canvas;

    this.profile = profile;
    this.#slices = profile.about.slices;
    this.#content = content;
    this.onPick = onPick;
    this.startMs = this.#slices.reduce((least, [start]) => Math.min(least, start), Infinity);
    this.lengthMs = Math.max(...this.#slices.map(([, end]) => end)) - this.startMs || 1;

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
    this.#range = view.range;
    this.#sums = [view, search].map((of, i) => {
      if (this.#sums[i]?.of === of) return this.#sums[i];
      const samples = of === view ? view.samples : view.samples.filter((_, r) => search?.depths[r]);
      return { of, values: this.profile.sumBySlice(samples) };
    });
    element("all-times").hidden = !view.range;
    this.#describe(view.range);
    this.#paint();
  }

  /** @param {number} ms */
  #x(ms) {
    return ((ms - this.startMs) / this.lengthMs) * this.#canvas.clientWidth;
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
    if (event.shiftKey && this.#range) this.onPick([from, Math.min(Math.max(to + step, from), last)]);
    else if (from + step >= 0 && to + step <= last) this.onPick([from + step, to + step]);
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
    const [start, end] = [slices[0][0], slices[to - from][1]].map(clockText);
    const sameDay = start.slice(0, 11) === end.slice(0, 11);

    element("range").textContent =
      `${start} to ${end.slice(sameDay ? 11 : 0)} UTC: ${this.#rateText(value, ms)}`;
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
    element("peak").textContent = `Peak ${this.#rateText(peak, 1)}. Drag to pick a range.`;
  }

  /** @param {CanvasRenderingContext2D} context */
  #paintAxis(context) {
    const least = ((this.lengthMs / 1000) * NARROWEST_TICK) / (this.#canvas.clientWidth || 1);
    const seconds = TICK_SECONDS.find((step) => step >= least) ?? Math.ceil(least / DAY) * DAY;
    const step = 1000 * seconds;
    const end = this.startMs + this.lengthMs;

    context.globalAlpha = 0.65;
    context.fillStyle = this.#content.palette.pageInk;
    context.font = "11px system-ui, sans-serif";
    for (let ms = Math.ceil(this.startMs / step) * step; ms < end; ms += step) {
      const [day, time] = clockText(ms).split(" ");
      const text = ms % (1000 * DAY) ? time.slice(0, seconds < 60 ? 8 : 5) : day;
      context.fillRect(Math.round(this.#x(ms)), HEIGHT - AXIS, 1, 5);
      context.fillText(text, this.#x(ms) + 4, HEIGHT - 3);
    }
  }
}
