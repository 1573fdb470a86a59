// Sums by the values of each label.

import { rejections } from "./selection.js";

/** @typedef {import("./functions.js").Sum} Sum */

const PLURALS = new Map([
  ["process", "processes"],
  ["pid", "PIDs"],
]);
const REGULAR = /^(route|job|test|container|pod|namespace|unit|thread|task|state|phase)$/;

/**
 * `routes`, or nothing for a label that the user has named.
 * @param {string} key
 */
export function pluralOf(key) {
  return REGULAR.test(key) ? `${key}s` : PLURALS.get(key);
}

/**
 * `Routes`, or a user's own label as it is spelled.
 * @param {string} key
 */
export function titleOf(key) {
  return pluralOf(key)?.replace(/^./, (first) => first.toUpperCase()) ?? key;
}

/**
 * Which of `route`, `job` and `test` the profile has.
 * @param {import("./profile.js").Profile} profile
 */
export function requestKeys(profile) {
  return ["route", "job", "test"].filter((key) => profile.labels.has(key));
}

/**
 * The keys that get a filter and a table: those of requests, and those on which samples differ.
 * @param {import("./profile.js").Profile} profile
 */
export function listedKeys(profile) {
  // A container's name says the same as its ID.
  const keys = profile.about.keys.filter(
    (key) => key !== "container_id" && profile.textsOf(key).size > 1,
  );
  return [...new Set([...requestKeys(profile), ...keys])];
}

/** Each key's sums pass every part of the selection but the filter on that key. */
export class LabelSums {
  #profile;
  #rejected;
  /** By set of labels. */
  #now;
  #before;
  /** @type {Map<string, {sums: Sum[], whole: number}>} */
  #known = new Map();

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./selection.js").Selection} selection
   */
  constructor(profile, selection) {
    this.selection = selection;
    this.#profile = profile;
    this.#rejected = rejections(profile, selection);
    this.#now = new Float64Array(profile.labelSets);
    this.#before = new Float64Array(profile.labelSets);

    for (const sample of profile.samples) {
      if (sample.idle && !selection.idle) continue;
      this.#now[sample.labels] += profile.amountOf(sample, selection.range).value;
      this.#before[sample.labels] += sample.base;
    }
  }

  /**
   * The amount that the graph's widths would have for a sum.
   * @param {Sum} sum
   */
  widthOf(sum) {
    return this.selection.before ? sum.totalBefore : sum.total;
  }

  /**
   * A sum for each value, the largest first, and what their shares are shares of.
   * @param {string} key
   */
  of(key) {
    const known = this.#known.get(key) ?? this.#sum(key);
    this.#known.set(key, known);
    return known;
  }

  /** @param {string} key */
  #sum(key) {
    /** @type {Map<number, Sum>} */
    const byName = new Map();

    this.#profile.labels.get(key)?.values.forEach((id, labels) => {
      const [now, before] = [this.#now[labels], this.#before[labels]];
      if (!(now || before) || this.#rejected[labels].some((other) => other !== key)) return;
      const name = this.#profile.names[id];
      const sum = byName.get(id) ?? { name, self: 0, total: 0, selfBefore: 0, totalBefore: 0 };
      sum.self = sum.total += now;
      sum.selfBefore = sum.totalBefore += before;
      byName.set(id, sum);
    });
    const sums = [...byName.values()].sort((a, b) => this.widthOf(b) - this.widthOf(a));
    return { sums, whole: sums.reduce((whole, sum) => whole + this.widthOf(sum), 0) };
  }
}
