// What a search finds in a tree.

/**
 * A text matches if it contains the query, either as it stands or as a pattern. That way a frame
 * can be pasted with its brackets. Case matters once the query has a capital.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcher(query) {
  const flags = /\p{Lu}/u.test(query.replace(/\\./g, "")) ? "" : "i";
  const literal = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  try {
    // Taken as a pattern, `[gc]` would match nearly every frame.
    const pattern = /^_?\[\w+\]$/.test(query) ? literal : new RegExp(query, flags);
    return (text) => literal.test(text) || pattern.test(text);
  } catch {
    return (text) => literal.test(text);
  }
}

export class Search {
  /**
   * @param {import("./tree.js").Tree} tree
   * @param {string} query
   */
  constructor(tree, query) {
    const { names, root, cells, starts, values, size } = tree.view;
    const matches = matcher(query);

    this.tree = tree;
    /** 1 for each name that matches. */
    this.names = Uint8Array.from(names, (name) => Number(name.id !== root && matches(name.text)));
    /** 1 for each function that matches at any of its lines. */
    this.functions = this.names.slice();
    for (const { id, functionId } of names) this.functions[functionId] |= this.names[id];
    /** For each row, the greatest depth at which it has a match, or 0. */
    this.depths = new Int32Array(size);
    /** Of the rows that have a match, each counted once. */
    this.value = 0;

    for (let row = 0; row < size; row++) {
      const [start, end] = [starts[row], starts[row + 1]];
      let depth = end - start;
      while (depth && !this.names[cells[tree.inverted ? end - depth : start + depth - 1]]) depth--;
      this.depths[row] = depth;
      if (depth) this.value += values[row];
    }
  }

  /**
   * The part of a box's value that has a match at or below it.
   * @param {import("./tree.js").Box} box
   */
  within(box) {
    const { rows, view } = this.tree;
    let value = 0;
    for (let i = box.from; i < box.to; i++) {
      if (this.depths[rows[i]] >= box.depth) value += view.values[rows[i]];
    }
    return value;
  }
}
