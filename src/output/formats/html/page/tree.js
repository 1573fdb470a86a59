// The call tree of a view.
//
// A large profile has millions of nodes, of which a screen shows a few thousand. So a node is just
// a range in one list of rows, and its children are found when they are first asked for, by
// reordering that range.

/**
 * @typedef {object} Box
 * @property {import("./profile.js").Name} name
 * @property {Box | null} parent
 * @property {Box[] | null} children  null until Tree.children() has been asked
 * @property {number} depth  0 for the root
 * @property {number} deepest  the greatest depth at or below it
 * @property {number} offset  the value of all that lies to its left
 * @property {number} value
 * @property {number} other  in a comparison, its value on the other side
 * @property {number} count
 * @property {number} from  its rows are Tree.rows[from] up to Tree.rows[to]
 * @property {number} to
 */

const ENDED = -1;

export class Tree {
  /**
   * @param {import("./view.js").View} view
   * @param {boolean} inverted
   */
  constructor(view, inverted) {
    this.view = view;
    this.inverted = inverted;
    this.rows = new Int32Array(view.size)
      .map((_, row) => row)
      .filter((row) => view.values[row] || view.others[row]);
    this.root = this.#newBox(view.root, null);
    for (const row of this.rows) this.#add(this.root, row);
  }

  /**
   * The largest first, which gathers those too thin to draw at one end.
   * @param {Box} box
   */
  children(box) {
    return (box.children ??= this.#split(box));
  }

  /**
   * The part of a box's value that was spent in its own frame.
   * @param {Box} box
   */
  self(box) {
    if (this.inverted) return box.depth === 1 ? box.value : 0;
    return this.children(box).reduce((rest, child) => rest - child.value, box.value);
  }

  /**
   * The name, with its line, that a row has at a depth from 1 on.
   * @param {number} row
   * @param {number} depth
   */
  cell(row, depth) {
    const { cells, starts } = this.view;
    return cells[this.inverted ? starts[row + 1] - depth : starts[row] + depth - 1];
  }

  /**
   * The last box on the way along these names from the root.
   * @param {number[]} names
   */
  descend(names) {
    let box = this.root;
    for (const id of names) {
      const child = this.children(box).find(({ name }) => name.id === id);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * @param {number} name
   * @param {Box | null} parent
   * @returns {Box}
   */
  #newBox(name, parent) {
    return {
      name: this.view.names[name],
      parent,
      children: null,
      depth: parent ? parent.depth + 1 : 0,
      deepest: 0,
      offset: 0,
      value: 0,
      other: 0,
      count: 0,
      from: 0,
      to: 0,
    };
  }

  /**
   * @param {Box} box
   * @param {number} row
   */
  #add(box, row) {
    const { starts, values, others, counts } = this.view;
    box.value += values[row];
    box.other += others[row];
    box.count += counts[row];
    if (values[row]) box.deepest = Math.max(box.deepest, starts[row + 1] - starts[row]);
    box.to++;
  }

  /**
   * The name that follows the first `depth` of a row.
   * @param {number} row
   * @param {number} depth
   */
  #nameAfter(row, depth) {
    const { shown, starts } = this.view;
    return depth < starts[row + 1] - starts[row] ? shown[this.cell(row, depth + 1)] : ENDED;
  }

  /** @param {Box} box */
  #split(box) {
    const rows = this.rows.slice(box.from, box.to);
    /** @type {Map<number, Box>} */
    const byName = new Map();
    /** @type {(Box | undefined)[]} the child that each row goes to */
    const owners = new Array(rows.length);

    for (let i = 0, child; i < rows.length; i++) {
      const name = this.#nameAfter(rows[i], box.depth);
      if (name === ENDED) continue;
      if (child?.name.id !== name) child = byName.get(name);
      if (!child) byName.set(name, (child = this.#newBox(name, box)));
      this.#add(child, rows[i]);
      owners[i] = child;
    }

    const children = [...byName.values()].sort(
      (a, b) => b.value - a.value || a.name.id - b.name.id,
    );
    let { offset, from } = box;
    for (const child of children) {
      const size = child.to;
      child.offset = offset;
      child.from = child.to = from;
      offset += child.value;
      from += size;
    }
    // Rows that end here go last, after those of every child.
    for (let i = 0; i < rows.length; i++) {
      const child = owners[i];
      this.rows[child ? child.to++ : from++] = rows[i];
    }
    return children.filter((child) => child.value);
  }
}

/**
 * The boxes from the root down to this one.
 * @param {Box} box
 */
export function lineage(box) {
  const boxes = [box];
  for (let above = box.parent; above; above = above.parent) boxes.push(above);
  return boxes.reverse();
}
