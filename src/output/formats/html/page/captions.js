// The words around the graph: what was profiled, and what the colours mean.

import { clockText, samplesText, timeText } from "./amounts.js";
import { element, make, swatch } from "./dom.js";
import { KINDS } from "./palette.js";
import { Kind } from "./profile.js";

/** @param {import("./profile.js").Profile} profile */
export function showFacts({ about, samples }) {
  const title = about.host ? `${about.measure} on ${about.host}` : about.measure;
  const facts = [
    about.startMs && `${clockText(about.startMs)} UTC`,
    about.durationMs && `${timeText(about.durationMs * 1e6)} long`,
    samplesText(samples.reduce((sum, sample) => sum + sample.count, 0)),
  ];

  document.title = `${title} · brood`;
  element("title").textContent = title;
  element("facts").textContent = facts.filter((fact) => fact).join(" · ");
  element("coverage").textContent = `${about.base} ${about.coverage}`.trim();
  document.body.classList.toggle("diff", Boolean(about.base));
}

/** @param {import("./graph.js").Content} content */
function changeLegend({ palette }) {
  return Object.entries({ Grew: 2, Same: 1, Shrank: 0.5 }).map(([title, now]) =>
    make("li", "", swatch(palette.ofChange({ before: 1, now })), title),
  );
}

/** @param {import("./graph.js").Content} content */
function kindLegend({ tree: { view }, amounts, palette }) {
  const kinds = new Set(view.names.map((name) => name.kind));
  // The view adds markers to the names whether or not it needs them.
  return view.valueByKind().flatMap((value, kind) => {
    if (!value && (!kinds.has(kind) || kind >= Kind.MARKER)) return [];
    const share = make("span", "faint", amounts.share(value));
    return make("li", "", swatch(palette.ofKind(kind)), `${KINDS[kind].title} `, share);
  });
}

/** @param {import("./graph.js").Content} content */
export function showCaptions(content) {
  const { tree, zoom, search, amounts } = content;

  element("legend").replaceChildren(...(tree.view.isDiff ? changeLegend : kindLegend)(content));
  element("matched").textContent = search ? `${amounts.share(search.value)} matched` : "";
  element("reset").hidden = zoom === tree.root;
  element("empty").hidden = tree.view.total > 0;
}
