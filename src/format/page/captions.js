// The words around the graph: what was profiled, and what the colours mean.

import { samplesText, timeText } from "./amounts.js";
import { element, make, swatch } from "./dom.js";
import { KINDS } from "./palette.js";
import { Kind } from "./profile.js";

/** @param {import("./profile.js").Profile} profile */
export function showFacts({ about, samples }) {
  const title = about.host ? `${about.measure} on ${about.host}` : about.measure;
  const start = new Date(about.startMs).toISOString().slice(0, 19).replace("T", " ");
  const facts = [
    about.startMs && `${start} UTC`,
    about.durationMs && `${timeText(about.durationMs * 1e6)} long`,
    samplesText(samples.reduce((sum, sample) => sum + sample.count, 0)),
  ];

  document.title = `${title} · brood`;
  element("title").textContent = title;
  element("facts").textContent = facts.filter((fact) => fact).join(" · ");
  element("coverage").textContent = about.coverage;
}

/** @param {import("./graph.js").Content} content */
export function showCaptions({ tree, zoom, search, amounts, palette }) {
  const { view } = tree;
  const kinds = new Set(view.names.map((name) => name.kind));
  // The view adds markers to the names whether or not it needs them.
  const entries = view.valueByKind().flatMap((value, kind) => {
    if (!value && (!kinds.has(kind) || kind >= Kind.MARKER)) return [];
    const share = make("span", "faint", amounts.share(value));
    return make("li", "", swatch(palette.ofKind(kind)), `${KINDS[kind].title} `, share);
  });

  element("legend").replaceChildren(...entries);
  element("matched").textContent = search ? `${amounts.share(search.value)} matched` : "";
  element("reset").hidden = zoom === tree.root;
  element("empty").hidden = view.size > 0;
}
