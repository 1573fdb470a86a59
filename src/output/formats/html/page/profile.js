// The profile that data.c has put into the page.

/** Numbered like `enum frame_kind`, with groups after it. */
export const Kind = { PYTHON: 0, NATIVE: 1, INTERPRETER: 2, KERNEL: 3, MARKER: 4, GROUP: 5 };

/**
 * @typedef {object} Stored
 * @property {string} measure  such as "CPU time"
 * @property {string} unit  of values, such as "nanoseconds"
 * @property {string} host
 * @property {number} startMs
 * @property {number} durationMs
 * @property {string} coverage
 * @property {string} base  what the profile is compared with, or ""
 * @property {number} period  what a sample is usually worth
 * @property {[number, number, number][]} slices  of time: start, end, and how long was profiled
 * @property {string[]} keys  what samples can be grouped and filtered by
 * @property {string[]} groupBy
 * @property {string[][]} labels  for each set of labels, its text under each key, or ""
 * @property {[number, string, string, string, string][]} frames
 *   kind, bare name, what follows it without and with the line, and the whole path
 * @property {number[]} stacks
 *   for each, how many frames it shares with the one before, how many follow, and those
 * @property {number[]} samples
 *   in the order of their stacks; for each, its labels, stack, count, value, the base's value, and
 *   how many parts follow; for each part, its slice, count, and value beyond that many periods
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

/**
 * @typedef {object} Sample
 * @property {number} labels
 * @property {Int32Array} frames
 * @property {number} count
 * @property {number} value
 * @property {number} base
 * @property {number} from  its parts are Stored.samples[from] up to Stored.samples[to]
 * @property {number} to
 */

const SAMPLE_SIZE = 6;
const PART_SIZE = 3;

export class Profile {
  /** @type {Name[]} */
  names = [];
  /** @type {Map<string, number>} */
  #ids = new Map();
  #packed;

  /** @param {Stored} stored */
  constructor(stored) {
    const { frames, stacks, samples, ...about } = stored;
    this.about = about;
    this.#packed = samples;
    this.root = this.intern(Kind.GROUP, "all");

    const nameOfFrame = frames.map(([kind, bare, place, placeWithLine, path]) => {
      const functionId = this.intern(kind, bare, place, path);
      return this.intern(kind, bare, placeWithLine, path, functionId);
    });
    const expanded = expandStacks(stacks, nameOfFrame);

    /** @type {Sample[]} */
    this.samples = [];
    for (let i = 0; i < samples.length;) {
      const from = i + SAMPLE_SIZE;
      const to = from + PART_SIZE * samples[i + 5];
      this.samples.push({
        labels: samples[i],
        frames: expanded[samples[i + 1]],
        count: samples[i + 2],
        value: samples[i + 3],
        base: samples[i + 4],
        from,
        to,
      });
      i = to;
    }
    this.total = this.samples.reduce((sum, sample) => sum + sample.value, 0);
  }

  /**
   * What a sample has in the slices from `first` to `last`.
   * @param {Sample} sample
   * @param {[number, number]} range
   */
  within({ from, to }, [first, last]) {
    const packed = this.#packed;
    let [count, value] = [0, 0];
    for (let i = from; i < to; i += PART_SIZE) {
      if (packed[i] < first || packed[i] > last) continue;
      count += packed[i + 1];
      value += packed[i + 1] * this.about.period + packed[i + 2];
    }
    return { count, value };
  }

  /** @param {Sample[]} samples */
  sumBySlice(samples) {
    const packed = this.#packed;
    const values = new Float64Array(this.about.slices.length);
    for (const { from, to } of samples) {
      for (let i = from; i < to; i += PART_SIZE) {
        values[packed[i]] += packed[i + 1] * this.about.period + packed[i + 2];
      }
    }
    return values;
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
