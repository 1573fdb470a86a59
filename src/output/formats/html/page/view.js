// The samples that are selected, each as a row of names. All else is computed from these.

import { Kind } from "./profile.js";
import { rejections } from "./selection.js";

export class View {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./selection.js").Selection} selection
   * @param {import("./shape.js").Shape} shape
   */
  constructor(profile, selection, shape) {
    const rejected = rejections(profile, selection);
    const samples = profile.samples.filter(
      ({ labels, idle }) => !rejected[labels].length && (selection.idle || !idle),
    );
    const room = shape.groups.length + 1;

    this.selection = selection;
    this.shape = shape;
    this.names = profile.names;
    this.shown = shape.shown;
    this.root = profile.root;
    this.isDiff = Boolean(profile.about.base);
    this.before = selection.before;
    /** Those outside the range have rows too, without a value, so that a search finds them. */
    this.samples = samples;
    this.size = samples.length;
    /**
     * Row r is cells[starts[r]] up to cells[starts[r + 1]]: its groups, then its frames. These have
     * their lines even while boxes don't.
     */
    this.cells = new Int32Array(samples.reduce((sum, s) => sum + s.frames.length + room, 0));
    this.starts = new Int32Array(this.size + 1);
    this.values = new Float64Array(this.size);
    this.counts = new Float64Array(this.size);
    /** In a comparison, the values on the other side. */
    this.others = new Float64Array(this.size);
    this.total = 0;

    for (let row = 0; row < this.size; row++) {
      const sample = samples[row];
      const { count, value } = profile.amountOf(sample, selection.range);
      this.starts[row + 1] = shape.write(sample, this.cells, this.starts[row]);
      this.values[row] = this.before ? sample.base : value;
      this.others[row] = this.before ? value : sample.base;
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
