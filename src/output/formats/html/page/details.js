// Beside the table: the picked function's calls or lines, and until one is picked, the requests.

import { countText } from "./amounts.js";
import { amountColumns, setBar } from "./columns.js";
import { element, make, setPressed } from "./dom.js";
import { sumDetails } from "./functions.js";
import { requestKeys, titleOf } from "./labels.js";
import { fillTable, nameNodes, PAGE, sumRow, valueRows } from "./rows.js";

/** @typedef {import("./functions.js").Sum} Sum */

export class Details {
  #sources;
  #requestKeys;
  #onChange;
  /** @type {unknown[]} all that the rows were last made from */
  #madeFrom = [];

  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./settings.js").OnChange} onChange
   */
  constructor(profile, onChange) {
    this.#sources = profile.sources;
    this.#requestKeys = requestKeys(profile);
    this.#onChange = onChange;
    this.columns = amountColumns("total", Boolean(profile.about.base));
    for (const detail of ["calls", "lines"]) {
      element(`show-${detail}`).addEventListener("click", () => onChange({ detail }));
    }
  }

  /** @param {import("./graph.js").Content} content */
  show(content) {
    const { view } = content.tree;
    const { picked, detail, list } = content.settings;
    const madeFrom = [view, picked, detail, list, content.palette];

    if (madeFrom.every((part, i) => part === this.#madeFrom[i])) return;
    this.#madeFrom = madeFrom;
    element("overview").hidden = picked !== null;
    element("details").hidden = picked === null;
    if (picked === null) return this.#listRequests(content);

    const { callers, callees, lines } = sumDetails(view, picked);
    const hasLines = lines.some(({ name }) => name.line);
    const showsLines = hasLines && detail === "lines";
    const hadFocus = element("details").matches(":focus-within");

    element("picked").replaceChildren(...nameNodes(view.names[picked], content.palette));
    element("absent").hidden = lines.length > 0;
    element("show-lines").textContent = this.#sources.has(picked) ? "Source" : "Lines";
    element("detail").hidden = !hasLines;
    setPressed("show-calls", !showsLines);
    setPressed("show-lines", showsLines);
    element("calls").hidden = showsLines;
    element("by-line").hidden = !showsLines;
    this.#listCalls("callers", callers, content);
    this.#listCalls("callees", callees, content);
    if (showsLines) this.#listLines(lines, this.#sources.get(picked), content);
    if (hadFocus && !element("details").matches(":focus-within")) element("detail-port").focus();
  }

  /** @param {import("./graph.js").Content} content */
  #listRequests(content) {
    const key = this.#requestKeys.find((each) => each !== content.settings.list) ?? "";
    const sums = key ? content.labelSums.of(key).sums.slice(0, PAGE) : [];

    element("requests-title").textContent = titleOf(key);
    fillTable("requests", valueRows(key, sums, this.columns, content, this.#onChange));
  }

  /**
   * @param {string} id
   * @param {Sum[]} sums
   * @param {import("./graph.js").Content} content
   */
  #listCalls(id, sums, content) {
    const rows = sums
      .slice(0, PAGE)
      .map((sum) =>
        sumRow(sum, this.columns, content, () => this.#onChange({ picked: sum.name.id })),
      );
    const rest = make("td", "faint", `and ${countText(sums.length - PAGE)} more`);

    if (sums.length > PAGE) rows.push(make("tr", "", ...this.#blanks(), rest));
    fillTable(id, rows);
    element("detail-port").scrollTop = 0;
  }

  #blanks() {
    return this.columns.map(() => make("td", "amount"));
  }

  /**
   * @param {Sum[]} sums  the largest first
   * @param {import("./profile.js").Source | undefined} source
   * @param {import("./graph.js").Content} content
   */
  #listLines(sums, source, { amounts, tree: { view } }) {
    const byLine = new Map(sums.map((sum) => [sum.name.line, sum]));
    const texts = source?.lines ?? new Map();
    const numbers = [...new Set([...byLine.keys(), ...texts.keys()])].sort((a, b) => a - b);
    const indent = [...texts.values()].reduce(
      (least, text) => (text.trim() ? Math.min(least, text.search(/\S/)) : least),
      Infinity,
    );
    const rows = numbers.map((number, i) => {
      const sum = byLine.get(number);
      const cells = sum && this.columns.map(({ amount, cell }) => cell(amount(sum), amounts, sum));
      const row = make("tr", sum ? "sampled" : "", ...(cells ?? this.#blanks()));

      // Against the whole profile, few lines would have a bar to see.
      if (cells && !view.isDiff) setBar(cells[0], sum.total / sums[0].total);
      row.classList.toggle("after-gap", i > 0 && number > numbers[i - 1] + 1);
      row.append(make("td", "number", number ? String(number) : "?"));
      row.append(make("td", "code", texts.get(number)?.slice(indent) ?? ""));
      return row;
    });

    element("source").replaceChildren(...rows);
    element("changed").hidden = !source?.change;
    element("changed").textContent =
      `This file has changed since it was profiled: ${source?.change}.`;
    element("no-source").hidden = Boolean(source);
    element("no-source").textContent = this.#sources.size
      ? "The page has no source for this function."
      : "To see the source here, write the page with --source-dir.";

    // To the costliest line, unless that shows from the top.
    const port = element("detail-port");
    const bottom = rows[numbers.indexOf(sums[0].name.line)].getBoundingClientRect().bottom;
    const below = bottom - port.getBoundingClientRect().bottom;
    if (below > 0) port.scrollTop += below + port.clientHeight / 2;
  }
}
