// Which groups and frames of a sample are shown.

import { Kind } from "./profile.js";

/**
 * @typedef {object} ShapeOptions
 * @property {boolean} native
 * @property {boolean} kernel
 * @property {boolean} lines
 * @property {boolean} own  only the user's own frames, each with the call that it makes
 * @property {string[]} groupBy
 */

/** What becomes of a frame. */
const Fate = { HIDDEN: 0, SHOWN: 1, OWN: 2, IF_CALLED: 3, PASSED_OVER: 4, GAP: 5 };

/** Markers among Python's frames that stand for others, which may have been own code. */
const GAPS = ["[truncated]", "[unknown]", "[no own code]"];

/**
 * Own code is shown as `--app-only` shows it, and tests compare the two.
 * @param {import("./profile.js").Name} name
 * @param {ShapeOptions} options
 */
function fateOf({ kind, text, path, own }, options) {
  if (kind !== Kind.PYTHON && !(kind === Kind.KERNEL ? options.kernel : options.native)) {
    return Fate.HIDDEN;
  }
  if (!options.own) return Fate.SHOWN;
  // Python's frames without a file are markers, which belong to no library.
  if (kind === Kind.PYTHON && !path) return GAPS.includes(text) ? Fate.GAP : Fate.SHOWN;
  return own ? Fate.OWN : kind === Kind.KERNEL ? Fate.PASSED_OVER : Fate.IF_CALLED;
}

export class Shape {
  #fates;
  #own;

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {ShapeOptions} options
   */
  constructor(profile, options) {
    const { native, kernel, lines, own, groupBy } = options;

    this.profile = profile;
    /** Equal for equal options. */
    this.key = JSON.stringify([native, kernel, lines, own, groupBy]);
    this.groups = groupBy.flatMap((key) => profile.labels.get(key) ?? []);
    /** For each name, that of its boxes. */
    this.shown = Int32Array.from(profile.names, (name) => (lines ? name.id : name.functionId));
    this.#fates = Uint8Array.from(profile.names, (name) => fateOf(name, options));
    this.#own = own;
  }

  /**
   * Writes the names of a sample's groups and frames. Returns where they end.
   * @param {import("./profile.js").Sample} sample
   * @param {Int32Array | number[]} cells
   * @param {number} end  where they start
   * @param {unknown[]} [origins]  gets what each is made from, which is the same in every shape
   */
  write({ labels, frames }, cells, end, origins) {
    const { names, markers } = this.profile;
    const fates = this.#fates;
    let mayHaveOwn = false;

    for (const group of this.groups) {
      if (!group.has[labels]) continue;
      cells[end++] = group.values[labels];
      origins?.push(group);
    }
    const first = end;
    for (let i = 0, followsOwn = false; i < frames.length; i++) {
      const fate = fates[frames[i]];
      if (fate === Fate.HIDDEN) continue;
      if (fate === Fate.IF_CALLED ? followsOwn : fate !== Fate.PASSED_OVER) {
        // A library's lines would split one call of the user's.
        cells[end++] = fate === Fate.IF_CALLED ? names[frames[i]].functionId : frames[i];
        origins?.push(i);
      }
      followsOwn = fate === Fate.OWN;
      mayHaveOwn ||= followsOwn || fate === Fate.GAP;
    }
    if (this.#own ? mayHaveOwn : end > first) return end;

    // As on the command line, hiding frames never changes a total.
    cells[first] = this.#own ? markers.foreign : frames.length ? markers.native : markers.unknown;
    origins?.splice(origins.length - (end - first), Infinity, names[cells[first]]);
    return first + 1;
  }
}
