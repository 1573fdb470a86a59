// The words around the graph: what is shown, what the colours mean, and why there is nothing.

import { clockText, listText, samplesText, shareText, timeText } from "./amounts.js";
import { element, make, swatch } from "./dom.js";
import { KINDS } from "./palette.js";
import { Kind } from "./profile.js";
import { isNarrowed } from "./selection.js";

/** @typedef {import("./graph.js").Content} Content */

/** @param {Content} content */
function changeLegend({ palette }) {
  return Object.entries({ Grew: 2, Same: 1, Shrank: 0.5 }).map(([title, now]) =>
    make("li", "", swatch(palette.ofChange({ before: 1, now })), title),
  );
}

/** @param {Content} content */
function kindLegend({ tree: { view }, amounts, palette }) {
  const kinds = new Set(view.names.map((name) => name.kind));
  // The names have markers whether or not they are needed.
  return view.valueByKind().flatMap((value, kind) => {
    if (!value && (!kinds.has(kind) || kind >= Kind.MARKER)) return [];
    const share = make("span", "faint", amounts.share(value));
    return make("li", "", swatch(palette.ofKind(kind)), `${KINDS[kind].title} `, share);
  });
}

/** @param {Content} content */
function unmatchedText({ settings, search, tree }) {
  if (!search || !tree.view.total) return "Nothing to list.";
  if (search.value) return `Only groups match “${settings.query}”, and no function.`;
  return search.names.includes(1)
    ? `“${settings.query}” matches only what the switches, filters or groups leave out.`
    : `Nothing in the profile matches “${settings.query}”.`;
}

export class Captions {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {import("./clock.js").Clock} clock
   */
  constructor(profile, clock) {
    const { measure, host, base } = profile.about;
    const title = host ? `${measure} on ${host}` : measure;

    this.profile = profile;
    this.clock = clock;
    document.title = `${title} · brood`;
    element("title").textContent = title;
    document.body.classList.toggle("diff", Boolean(base));
  }

  /**
   * @param {Content} content
   * @param {string} notice  on the step that has just been taken
   */
  show(content, notice) {
    const { tree, zoom, search, amounts, settings } = content;

    element("facts").textContent = this.#facts(content);
    element("notice").textContent = notice;
    element("legend").replaceChildren(...(tree.view.isDiff ? changeLegend : kindLegend)(content));
    element("matches").hidden = !search;
    element("matched").textContent = search ? `${amounts.share(search.value)} matched` : "";
    for (const id of ["previous", "next"]) element(id).toggleAttribute("disabled", !search?.value);
    element("no-rows").textContent = unmatchedText(content);
    element("reset").hidden = zoom === tree.root;
    element("empty").hidden = tree.view.total > 0;
    element("why-empty").textContent = tree.view.total ? "" : this.#whyEmpty(content);
    element("everything").hidden = !isNarrowed(settings);
    element("coverage").textContent = this.#footer(content);
  }

  /** @param {Content} content */
  #facts({ tree, settings: { range } }) {
    const { isLevel, startMs, durationMs } = this.profile.about;
    const [start, end] = range ? this.clock.span(range) : [startMs, startMs + durationMs];
    const facts = [
      startMs && `${clockText(isLevel ? end : start)} UTC`,
      !isLevel && end > start && `${timeText((end - start) * 1e6)} long`,
      samplesText(tree.root.count),
    ];
    return facts.filter((fact) => fact).join(" · ");
  }

  /**
   * The kernel accounts for a profile as a whole, and so are losses counted. That is said apart.
   * @param {Content} content
   */
  #footer(content) {
    const { base, caption, coverage } = this.profile.about;

    if (!isNarrowed(content.settings)) return `${base} ${caption}`.trim();
    const whole = coverage.replace(/^Coverage/, "Coverage of the whole");
    return `Shown: ${this.#shownText(content)}.${this.#phasesText(content)} ${whole}`;
  }

  /** @param {Content} content */
  #shownText({ tree: { view, root }, amounts }) {
    const { before, now } = view.sides(root.value, root.other);
    const growth = `${now < before ? "−" : "+"}${shareText(Math.abs(now - before), before)}`;

    if (!view.isDiff)
      return `${amounts.text(now)}, ${shareText(now, this.profile.total)} of the profile`;
    const sides = `${amounts.text(before)} before, ${amounts.text(now)} now`;
    return before ? `${sides} (${growth})` : sides;
  }

  /** @param {Content} content */
  #phasesText({ labelSums, settings }) {
    const absent = this.profile.labels.get("phase")?.absent;
    const chosen = settings.filters.get("phase");
    const phases = labelSums
      .of("phase")
      .sums.filter(({ name }) => name.text !== absent && name.text === (chosen ?? name.text));
    const whole = phases.reduce((sum, { total }) => sum + total, 0);
    const shares = phases.map(({ name, total }) => `${shareText(total, whole)} ${name.text}`);

    return whole ? ` Phases: ${shares.join(", ")}.` : "";
  }

  /** @param {Content} content */
  #whyEmpty({ settings: { filters, range, idle, before }, tree }) {
    const conditions = [
      ...[...filters].map(([key, text]) => `${key} “${text}”`),
      ...(range ? [`the range ${this.clock.spanText(range)}`] : []),
      ...(idle ? [] : ["Idle off"]),
    ];

    if (!this.profile.samples.length) {
      return "The profile has no samples: nothing selected ran, or brood's own filters left none.";
    }
    if (tree.root.other) {
      return before
        ? "All of this is new: the base has none of it. Switch Before off to see it."
        : "All of this is gone: only the base has it. Switch Before on to see it.";
    }
    return conditions.length
      ? `No sample is left with ${listText(conditions)}.`
      : "The profile's samples add up to nothing.";
  }
}
