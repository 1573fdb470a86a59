// The samples that pass the filters, each as a row of names. All else is computed from these.

import { Kind } from "./profile.js";

/**
 * @typedef {[number, number] | null} Range  the first and last slice of time, or null for all
 * @typedef {object} Options
 * @property {Range} range
 * @property {boolean} before  in a comparison, whether the base's values give the widths
 * @property {boolean} native
 * @property {boolean} kernel
 * @property {boolean} lines
 * @property {string[]} groupBy
 * @property {Map<string, string>} filters  the text that samples must have under each key
 */

const HIDDEN = -1;

export class View {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {Options} options
   */
  constructor(profile, options) {
    const groups = profile.about.labels.map((_, labels) => groupsOf(profile, labels, options));
    const samples = profile.samples.filter((sample) => groups[sample.labels]);
    const unknown = profile.intern(Kind.MARKER, "[unknown]");
    const native = profile.intern(Kind.MARKER, "[native]");
    const shown = Int32Array.from(profile.names, (name) => shownAs(name, options));
    const room = options.groupBy.length + 1;

    this.names = profile.names;
    this.root = profile.root;
    this.range = options.range;
    this.isDiff = Boolean(profile.about.base);
    this.before = this.isDiff && options.before;
    /** Those outside the range have rows too, without a value, so that a search finds them. */
    this.samples = samples;
    this.size = samples.length;
    /** Row r is cells[starts[r]] up to cells[starts[r + 1]]: its groups, then its frames. */
    this.cells = new Int32Array(samples.reduce((sum, s) => sum + s.frames.length + room, 0));
    this.starts = new Int32Array(this.size + 1);
    this.values = new Float64Array(this.size);
    this.counts = new Float64Array(this.size);
    /** In a comparison, the values on the other side. */
    this.others = new Float64Array(this.size);
    this.total = 0;

    const { cells } = this;
    for (let row = 0, end = 0; row < this.size; row++) {
      const sample = samples[row];
      const { labels, frames, base } = sample;
      const { count, value } = this.range ? profile.within(sample, this.range) : sample;
      for (const group of groups[labels] ?? []) cells[end++] = group;
      const first = end;
      for (let i = 0; i < frames.length; i++) {
        if (shown[frames[i]] !== HIDDEN) cells[end++] = shown[frames[i]];
      }
      // As on the command line, hiding frames never changes a total.
      if (end === first) cells[end++] = frames.length ? native : unknown;
      this.starts[row + 1] = end;
      this.values[row] = this.before ? base : value;
      this.others[row] = this.before ? value : base;
      this.counts[row] = count;
      this.total += this.values[row];
    }
  }

  /**
   * A comparison's two amounts, in the order of time.
   * @param {number} value
   * @param {number} other
   */
  sides(value, other) {
    return this.before ? { before: value, now: other } : { before: other, now: value };
  }

  /** The value spent in each kind of frame itself. */
  valueByKind() {
    const values = Object.values(Kind).map(() => 0);
    for (let row = 0; row < this.size; row++) {
      values[this.names[this.cells[this.starts[row + 1] - 1]].kind] += this.values[row];
    }
    return values;
  }
}

/**
 * The root frames for a set of labels, or null if a filter rejects it.
 * @param {import("./profile.js").Profile} profile
 * @param {number} labels
 * @param {Options} options
 */
function groupsOf(profile, labels, options) {
  for (const [key, text] of options.filters) {
    if (profile.label(labels, key) !== text) return null;
  }
  return options.groupBy
    .map((key) => profile.label(labels, key))
    .filter((text) => text)
    .map((text) => profile.intern(Kind.GROUP, text));
}

/**
 * @param {import("./profile.js").Name} name
 * @param {Options} options
 */
function shownAs(name, options) {
  if (name.kind === Kind.PYTHON) return options.lines ? name.id : name.functionId;
  return (name.kind === Kind.KERNEL ? options.kernel : options.native) ? name.id : HIDDEN;
}
