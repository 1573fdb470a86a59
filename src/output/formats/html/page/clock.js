// Times on the chart: those of one recording count from its start, those of several are UTC.

import { clockText } from "./amounts.js";

const DAY_MS = 86_400_000;
const NARROWEST_TICK = 80;
const TICK_STEPS_MS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 30, 60, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400].map((s) => 1000 * s),
];

export class Clock {
  /** @param {import("./profile.js").Profile} profile */
  constructor({ about }) {
    this.slices = about.slices;
    this.timed = about.timed;
    this.startMs = Math.min(...this.slices.map(([start]) => start));
    this.lengthMs = Math.max(...this.slices.map(([, end]) => end)) - this.startMs || 1;
  }

  /**
   * The start of the first slice and the end of the last.
   * @param {[number, number]} range
   */
  span([first, last]) {
    return [this.slices[first][0], this.slices[last][1]];
  }

  /** @param {[number, number]} range */
  spanText(range) {
    if (this.timed) return this.span(range).map(this.#elapsedText, this).join(" to ");

    const [start, end] = this.span(range).map(clockText);
    const sameDay = start.slice(0, 11) === end.slice(0, 11);
    return `${start} to ${end.slice(sameDay ? 11 : 0)} UTC`;
  }

  /**
   * The round times for an axis of that many pixels.
   * @param {number} width
   */
  *ticks(width) {
    const least = Math.max((this.lengthMs * NARROWEST_TICK) / (width || 1), this.timed ? 0 : 1000);
    const step = TICK_STEPS_MS.find((ms) => ms >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
    const first = this.timed ? this.startMs : Math.ceil(this.startMs / step) * step;

    for (let ms = first; ms < this.startMs + this.lengthMs; ms += step) {
      const [day, time] = clockText(ms).split(" ");
      const text = ms % DAY_MS ? time.slice(0, step < 60_000 ? 8 : 5) : day;
      yield { ms, text: this.timed ? this.#elapsedText(ms) : text };
    }
  }

  /** @param {number} ms */
  #elapsedText(ms) {
    return `${Math.round((ms - this.startMs) / 10) / 100} s`;
  }
}
