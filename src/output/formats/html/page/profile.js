// The profile that data.c has put into the page.

/** Numbered like `enum frame_kind`, with groups after it. */
export const Kind = { PYTHON: 0, NATIVE: 1, INTERPRETER: 2, KERNEL: 3, MARKER: 4, GROUP: 5 };

/**
 * @typedef {object} Stored
 * @property {string} measure  such as "CPU time"
 * @property {string} unit  of values, such as "nanoseconds"
 * @property {boolean} isLevel  whether values are the memory in use at the profile's end
 * @property {string} host
 * @property {number} startMs
 * @property {number} durationMs
 * @property {string} coverage
 * @property {string} caption  the coverage, after the phases if there are any
 * @property {string} base  what the profile is compared with, or ""
 * @property {number} period  what a sample is usually worth
 * @property {number} basePeriod  the same for the base, as it is scaled
 * @property {[number, number, number][]} slices  of time: start, end, and how long was profiled
 * @property {boolean} timed  whether the slices are cut from one recording by its samples' times
 * @property {string[]} keys  what samples can be grouped and filtered by
 * @property {string[]} groupBy
 * @property {string[][]} labels  for each set of labels, its text under each key, or ""
 * @property {[number, string, string, string, string, number, number][]} frames
 *   kind, bare name, what follows it without and with the line, the whole path, the line, and 1 if
 *   it is the user's own code
 * @property {{change: string, excerpts: [number, number, string[]][]}[]} sources
 *   for each file, how it shows that it has changed since, or ""; and runs of its lines, each with
 *   a frame of the function that it belongs to, and the number of its first line
 * @property {number[]} stacks
 *   for each, how many frames it shares with the one before, how many follow, and those
 * @property {number[]} samples
 *   in the order of their stacks; for each, its labels, stack, count, value, the base's value, 1 if
 *   it is idle, and how many parts follow; for each part, its slice, count, and value beyond that
 *   many periods
 */

/**
 * What a box or a table row stands for. There is one for each distinct text.
 * @typedef {object} Name
 * @property {number} id
 * @property {number} kind
 * @property {string} text
 * @property {string} bare  the start of `text`, up to where the file or library is named
 * @property {string} path
 * @property {number} line  or 0
 * @property {boolean} own  whether it is the user's own code
 * @property {number} functionId  the name of the same function without a line
 */

/**
 * @typedef {object} Sample
 * @property {number} labels
 * @property {Int32Array} frames
 * @property {number} count
 * @property {number} value
 * @property {number} base
 * @property {boolean} idle
 * @property {number} from  its parts are Stored.samples[from] up to Stored.samples[to]
 * @property {number} to
 */

/**
 * What the sets of labels have under one key. The lists have an item for each set.
 * @typedef {object} Label
 * @property {number[]} values  names
 * @property {boolean[]} has  false where the name is `absent`, which makes no group
 * @property {string} absent
 */

/** @typedef {{change: string, lines: Map<number, string>}} Source */

const FOREIGN = "[no own code]";
const SAMPLE_SIZE = 7;
const PART_SIZE = 3;

export class Profile {
  /** @type {Name[]} */
  names = [];
  /** @type {Map<string, number>} */
  #ids = new Map();
  /** @type {Map<number, Source>} by function */
  sources = new Map();
  #packed;
  #sampledSets;

  /** @param {Stored} stored */
  constructor(stored) {
    const { frames, stacks, samples, labels, sources, ...about } = stored;
    this.about = about;
    this.#packed = samples;
    this.root = this.#intern(Kind.GROUP, "all");

    const nameOfFrame = frames.map(([kind, bare, place, placeWithLine, path, line, own]) => {
      const functionId = this.#intern(kind, bare, place, { path, own: own === 1 });
      return this.#intern(kind, bare, placeWithLine, { ...this.names[functionId], line });
    });
    /** What stands in for frames that are missing or hidden. */
    this.markers = {
      unknown: this.#intern(Kind.MARKER, "[unknown]"),
      native: this.#intern(Kind.MARKER, "[native]"),
      // A profile that --app-only has made has it already.
      foreign: this.#ids.get(Kind.PYTHON + FOREIGN) ?? this.#intern(Kind.MARKER, FOREIGN),
    };
    this.labelSets = labels.length;
    /** @type {Map<string, Label>} */
    this.labels = new Map(
      about.keys.map((key, column) => {
        const absent = `[no ${key}]`;
        const values = labels.map((texts) => this.#intern(Kind.GROUP, texts[column] || absent));
        return [key, { values, has: labels.map((texts) => texts[column] !== ""), absent }];
      }),
    );
    const expanded = expandStacks(stacks, nameOfFrame);

    /** @type {Sample[]} */
    this.samples = [];
    for (let i = 0; i < samples.length;) {
      const from = i + SAMPLE_SIZE;
      const to = from + PART_SIZE * samples[i + 6];
      this.samples.push({
        labels: samples[i],
        frames: expanded[samples[i + 1]],
        count: samples[i + 2],
        value: samples[i + 3],
        base: samples[i + 4],
        idle: samples[i + 5] === 1,
        from,
        to,
      });
      i = to;
    }
    this.total = this.samples.reduce((sum, sample) => sum + sample.value, 0);
    this.#sampledSets = new Set(this.samples.map((sample) => sample.labels));

    for (const { change, excerpts } of sources) {
      for (const [frame, first, texts] of excerpts) {
        const { functionId } = this.names[nameOfFrame[frame]];
        const source = this.sources.get(functionId) ?? { change, lines: new Map() };
        texts.forEach((text, i) => source.lines.set(first + i, text));
        this.sources.set(functionId, source);
      }
    }
  }

  /**
   * What a sample has in the slices from `first` to `last`.
   * @param {Sample} sample
   * @param {[number, number]} range
   */
  #within({ from, to }, [first, last]) {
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
   * What a sample has in a range, or at all times.
   * @param {Sample} sample
   * @param {import("./selection.js").Range} range
   * @returns {{count: number, value: number}}
   */
  amountOf(sample, range) {
    return range ? this.#within(sample, range) : sample;
  }

  /**
   * The texts that samples have under a key.
   * @param {string} key
   */
  textsOf(key) {
    const values = this.labels.get(key)?.values ?? [];
    return new Set([...this.#sampledSets].map((labels) => this.names[values[labels]]?.text));
  }

  /**
   * The id of a name, which is added if it is new.
   * @param {number} kind
   * @param {string} bare
   * @param {Partial<Name>} details
   */
  #intern(kind, bare, place = "", details = {}) {
    const text = bare + place;
    let id = this.#ids.get(kind + text);
    if (id === undefined) {
      const { path = "", line = 0, own = false, functionId = this.names.length } = details;
      id = this.names.length;
      this.#ids.set(kind + text, id);
      this.names.push({ id, kind, text, bare, path, line, own, functionId });
    }
    return id;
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
