// What a search finds in a tree.

/**
 * A text matches if it contains the query, either as it stands or as a pattern. That way a frame
 * can be pasted with its brackets. Case matters once the query has a capital.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcher(query) {
  const flags = /\p{Lu}/u.test(query.replace(/\\./g, "")) ? "" : "i";
  // Line 4 is not line 41.
  const end = /:\d+$/.test(query) ? "(?!\\d)" : "";
  const escaped = query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // What is copied from a table brings white space with it.
  const literal = new RegExp(escaped.replace(/^\s+|\s+$/g, "(?:^|$$|\\s)") + end, flags);
  try {
    // Taken as a pattern, `[gc]` would match nearly every frame.
    const pattern = /^_?\[[\w ]+\]$/.test(query) ? literal : new RegExp(query + end, flags);
    return (text) => literal.test(text) || pattern.test(text);
  } catch {
    return (text) => literal.test(text);
  }
}

export class Search {
  /** @type {import("./tree.js").Box[]} the boxes that step() has come to so far */
  #visited = [];
  #index = -1;
  #unvisited;

  /**
   * @param {import("./tree.js").Tree} tree
   * @param {string} query
   */
  constructor(tree, query) {
    const { names, root, cells, starts, values, size } = tree.view;
    const matches = matcher(query);

    this.tree = tree;
    this.query = query;
    /** 1 for each name that matches. A line does if its function does. */
    this.names = new Uint8Array(names.length);
    /** 1 for each function that matches only at some of its lines. */
    this.partly = new Uint8Array(names.length);
    // A function comes before its lines.
    for (const { id, functionId, text } of names) {
      this.names[id] = this.names[functionId] || Number(id !== root && matches(text));
      if (this.names[id] && !this.names[functionId]) this.partly[functionId] = 1;
    }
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
    this.#unvisited = this.#matchingBoxes();
  }

  /**
   * The part of a box's value that matches in the box itself.
   * @param {import("./tree.js").Box} box
   */
  of(box) {
    if (this.names[box.name.id]) return box.value;
    if (!this.partly[box.name.id]) return 0;
    return this.#sum(box, (row) => this.names[this.tree.cell(row, box.depth)] === 1);
  }

  /**
   * The part of a box's value that has a match at or below it.
   * @param {import("./tree.js").Box} box
   */
  within(box) {
    return this.#sum(box, (row) => this.depths[row] >= box.depth);
  }

  /**
   * The next or the previous matching box. After the last comes the first.
   * @param {1 | -1} direction
   * @returns {import("./tree.js").Box | undefined}
   */
  step(direction) {
    this.#index = Math.max(this.#index + direction, 0);
    if (this.#index === this.#visited.length) {
      const { value: box } = this.#unvisited.next();
      if (box) this.#visited.push(box);
      else this.#index = 0;
    }
    return this.#visited[this.#index];
  }

  /**
   * @param {import("./tree.js").Box} box
   * @param {(row: number) => boolean} counts
   */
  #sum(box, counts) {
    const { rows, view } = this.tree;
    let value = 0;
    for (let i = box.from; i < box.to; i++) {
      if (counts(rows[i])) value += view.values[rows[i]];
    }
    return value;
  }

  /** The largest first. None matches more than what is below its parent, so few are looked at. */
  *#matchingBoxes() {
    /** Of a box itself, or of what is below it; the largest last. */
    const queue = [{ box: this.tree.root, value: this.value, itself: false }];

    for (let next; (next = queue.pop());) {
      if (next.itself) {
        yield next.box;
        continue;
      }
      const found = this.tree.children(next.box).flatMap((box) => [
        { box, value: this.#sum(box, (row) => this.depths[row] > box.depth), itself: false },
        { box, value: this.of(box), itself: true },
      ]);
      for (const item of found) if (item.value) queue.push(item);
      queue.sort((a, b) => a.value - b.value);
    }
  }
}
