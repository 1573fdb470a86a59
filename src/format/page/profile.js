// The profile that html.c has put into the page.

/** Numbered like `enum frame_kind`, with groups after it. */
export const Kind = { PYTHON: 0, NATIVE: 1, INTERPRETER: 2, KERNEL: 3, MARKER: 4, GROUP: 5 };

/**
 * @typedef {object} Stored
 * @property {string} measure  such as "CPU time"
 * @property {boolean} isTime  whether values are nanoseconds
 * @property {string} host
 * @property {number} startMs
 * @property {number} durationMs
 * @property {string} coverage
 * @property {string[]} keys  what samples can be grouped and filtered by
 * @property {string[]} groupBy
 * @property {string[][]} labels  for each set of labels, its text under each key, or ""
 * @property {[number, string, string, string, string][]} frames
 *   kind, bare name, what follows it without and with the line, and the whole path
 * @property {number[]} stacks
 *   for each, how many frames it shares with the one before, how many follow, and those
 * @property {number[]} samples  for each, its labels, stack, count and value
 */

/**
 * What a box or a table row stands for. There is one for each distinct text.
 * @typedef {object} Name
 * @property {number} id
 * @property {number} kind
 * @property {string} text
 * @property {string} bare  the start of `text`, up to where the file or library is named
 * @property {string} path
 * @property {number} functionId  the name of the same function without a line
 */

/** @typedef {{labels: number, frames: Int32Array, count: number, value: number}} Sample */

export class Profile {
  /** @type {Name[]} */
  names = [];
  /** @type {Map<string, number>} */
  #ids = new Map();

  /** @param {Stored} stored */
  constructor(stored) {
    const { frames, stacks, samples, ...about } = stored;
    this.about = about;
    this.root = this.intern(Kind.GROUP, "all");

    const nameOfFrame = frames.map(([kind, bare, place, placeWithLine, path]) => {
      const functionId = this.intern(kind, bare, place, path);
      return this.intern(kind, bare, placeWithLine, path, functionId);
    });
    const expanded = expandStacks(stacks, nameOfFrame);

    /** @type {Sample[]} */
    this.samples = [];
    for (let i = 0; i < samples.length; i += 4) {
      this.samples.push({
        labels: samples[i],
        frames: expanded[samples[i + 1]],
        count: samples[i + 2],
        value: samples[i + 3],
      });
    }
    // In the order of their stacks, samples that share a box lie close together in memory.
    this.samples.sort((a, b) => a.frames.byteOffset - b.frames.byteOffset);
    this.total = this.samples.reduce((sum, sample) => sum + sample.value, 0);
  }

  /**
   * The id of a name, which is added if it is new.
   * @param {number} kind
   * @param {string} bare
   * @param {number} [functionId]
   */
  intern(kind, bare, place = "", path = "", functionId) {
    const text = bare + place;
    let id = this.#ids.get(kind + text);
    if (id === undefined) {
      id = this.names.length;
      this.#ids.set(kind + text, id);
      this.names.push({ id, kind, text, bare, path, functionId: functionId ?? id });
    }
    return id;
  }

  /**
   * @param {number} labels
   * @param {string} key
   */
  label(labels, key) {
    return this.about.labels[labels][this.about.keys.indexOf(key)] ?? "";
  }

  /**
   * The texts that samples have under a key, with their values, the largest first.
   * @param {string} key
   */
  choices(key) {
    /** @type {Map<string, number>} */
    const values = new Map();
    for (const { labels, value } of this.samples) {
      const text = this.label(labels, key);
      values.set(text, (values.get(text) ?? 0) + value);
    }
    return [...values].sort((a, b) => b[1] - a[1]);
  }
}

/**
 * @param {number[]} packed
 * @param {number[]} nameOfFrame
 * @returns {Int32Array[]} the names on each stack, from its root
 */
function expandStacks(packed, nameOfFrame) {
  let size = 0;
  for (let i = 0; i < packed.length; i += 2 + packed[i + 1]) size += packed[i] + packed[i + 1];

  const all = new Int32Array(size);
  const stacks = [];
  for (let i = 0, previous = 0, end = 0; i < packed.length;) {
    const start = end;
    const shared = packed[i++];
    all.copyWithin(start, previous, previous + shared);
    end += shared;
    for (let fresh = packed[i++]; fresh > 0; fresh--) all[end++] = nameOfFrame[packed[i++]];
    stacks.push(all.subarray(start, end));
    previous = start;
  }
  return stacks;
}
