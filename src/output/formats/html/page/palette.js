// Colours. The hue tells the kind of frame; frames of one file or library share a shade of it.

/** By kind. colour.c has the same colours. */
export const KINDS = [
  { title: "Python", hue: 36, saturation: 92, lightness: 74 },
  { title: "Native", hue: 208, saturation: 76, lightness: 76 },
  { title: "Interpreter", hue: 256, saturation: 56, lightness: 79 },
  { title: "Kernel", hue: 152, saturation: 48, lightness: 72 },
  { title: "Marker", hue: 10, saturation: 14, lightness: 85 },
  { title: "Group", hue: 220, saturation: 8, lightness: 87 },
];

/**
 * A number from -1 to 1 that depends on nothing but the text.
 * @param {string} text
 */
function scatter(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  return hash / 2 ** 31;
}

export class Palette {
  /** @type {Map<import("./profile.js").Name, string>} */
  #fills = new Map();

  /** @param {boolean} dark */
  constructor(dark) {
    this.dark = dark;
    /** For what is drawn on a box. Boxes are light in both themes: dark amber is mud. */
    this.ink = "#1f1d1a";
    /** For what is drawn on the page, or on a box that has faded into it. */
    this.pageInk = dark ? "#f7f5f1" : this.ink;
    this.match = dark ? "#ee82d3" : "#f590dc";
  }

  /** @param {number} kind */
  ofKind(kind, shade = 0) {
    const { hue, saturation, lightness } = KINDS[kind];
    return this.#colour(hue + 9 * shade, saturation, lightness + 3 * shade);
  }

  /**
   * From blue for what is gone, through grey, to red for what is new.
   * @param {{before: number, now: number}} sides
   */
  ofChange({ before, now }) {
    const strength = Math.abs(now - before) / (Math.max(now, before) || 1);
    return this.#colour(now > before ? 4 : 214, 88 * Math.min(3 * strength, 1), 89 - 21 * strength);
  }

  /**
   * @param {number} hue
   * @param {number} saturation
   * @param {number} lightness
   */
  #colour(hue, saturation, lightness) {
    const [s, l] = this.dark ? [saturation * 0.8, 12 + lightness * 0.68] : [saturation, lightness];
    return `hsl(${hue} ${s}% ${l}%)`;
  }

  /**
   * @param {import("./view.js").View} view
   * @param {Pick<import("./tree.js").Box, "name" | "value" | "other">} box
   */
  ofBox(view, { name, value, other }) {
    return view.isDiff ? this.ofChange(view.sides(value, other)) : this.fill(name);
  }

  /** @param {import("./profile.js").Name} name */
  fill(name) {
    let fill = this.#fills.get(name);
    if (!fill) this.#fills.set(name, (fill = this.ofKind(name.kind, scatter(name.path))));
    return fill;
  }
}
