// Numbers as they are shown.

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareText(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {number} count */
export function countText(count) {
  return count.toLocaleString("en");
}

/** @param {number} ns */
export function timeText(ns) {
  const seconds = ns / 1e9;
  if (!ns) return "0 s";
  if (seconds >= 36000) return `${(seconds / 3600).toFixed(1)} h`;
  if (seconds >= 1000) return `${countText(Math.round(seconds))} s`;
  if (seconds >= 1) return `${seconds.toFixed(2)} s`;
  return `${Number((ns / 1e6).toPrecision(3))} ms`;
}

/** @param {number} bytes */
function memoryText(bytes) {
  const mebibytes = bytes / 2 ** 20;
  return mebibytes >= 10240 ? `${(mebibytes / 1024).toFixed(1)} GiB` : `${mebibytes.toFixed(1)} MiB`;
}

/**
 * `2026-12-25 05:10:00`, in UTC.
 * @param {number} ms
 */
export function clockText(ms) {
  return new Date(ms).toISOString().slice(0, 19).replace("T", " ");
}

/**
 * `a`, `a and b`, `a, b, and c`.
 * @param {string[]} items
 */
export function listText(items) {
  return new Intl.ListFormat("en").format(items);
}

/** @param {number} count */
export function samplesText(count) {
  return `${countText(count)} ${count === 1 ? "sample" : "samples"}`;
}

/** How each unit reads. Any other is a bare count. */
const UNITS = new Map([["nanoseconds", timeText]]);

const NOISE_SIGMAS = 3;

/** Words for values of one view. */
export class Amounts {
  /**
   * @param {{unit: string, isLevel: boolean, period: number, basePeriod: number}} about
   * @param {number} whole  what shares are shares of
   */
  constructor(about, whole) {
    this.about = about;
    this.whole = whole;
    this.text = about.isLevel ? memoryText : (UNITS.get(about.unit) ?? countText);
    this.isTime = this.text === timeText;
  }

  /** @param {number} change */
  signed(change) {
    return `${change < 0 ? "−" : "+"}${this.text(Math.abs(change))}`;
  }

  /**
   * By the rules that noise.c has for profiles without times, and for a process's pooled memory.
   * @param {{before: number, now: number}} sides
   */
  mayBeNoise({ before, now }) {
    const { isLevel, period, basePeriod } = this.about;
    const variance = isLevel
      ? (Math.abs(now - before) + 2 * period) * period
      : (now + period) * period + (before + basePeriod) * basePeriod;
    return now !== before && Math.abs(now - before) <= NOISE_SIGMAS * Math.sqrt(variance);
  }

  /** @param {number} value */
  share(value) {
    return shareText(value, this.whole);
  }
}
