// Joins the parts. Each change flows one way: settings, view, tree, search, and then the screen.

import { addressOf, boxAfter, readAddress, Steps } from "./address.js";
import { Amounts } from "./amounts.js";
import { Captions } from "./captions.js";
import { Clock } from "./clock.js";
import { Details } from "./details.js";
import { element, elementOf } from "./dom.js";
import { Graph } from "./graph.js";
import { HistoryChart } from "./history.js";
import { pressKey } from "./keys.js";
import { LabelSums, listedKeys } from "./labels.js";
import { Palette } from "./palette.js";
import { Kind, Profile } from "./profile.js";
import { Search } from "./search.js";
import { EVERY_SAMPLE, sameSelection } from "./selection.js";
import { Shape } from "./shape.js";
import { Table } from "./table.js";
import { Toolbar } from "./toolbar.js";
import { Tree } from "./tree.js";
import { View } from "./view.js";
import { counterpart } from "./zoom.js";

/**
 * @typedef {import("./graph.js").Content} Content
 * @typedef {import("./settings.js").Settings} Settings
 */

const darkness = matchMedia("(prefers-color-scheme: dark)");

/**
 * What follows from the settings, but for the zoom. What they leave as it was is kept.
 * @param {Profile} profile
 * @param {Settings} settings
 * @param {Content} [last]
 * @returns {Omit<Content, "zoom">}
 */
function derive(profile, settings, last) {
  const { inverted, query, theme } = settings;
  const dark = theme ? theme === "dark" : darkness.matches;
  const shape = new Shape(profile, settings);
  const selected = last && sameSelection(last.settings, settings) ? last : undefined;
  const shaped = selected?.tree.view.shape.key === shape.key ? selected.tree : undefined;
  const view = shaped?.view ?? new View(profile, settings, shape);
  const tree = shaped?.inverted === inverted ? shaped : new Tree(view, inverted);
  const searched = last?.search?.tree === tree && last.search.query === query;

  return {
    settings,
    tree,
    labelSums: selected?.labelSums ?? new LabelSums(profile, settings),
    search: searched ? last.search : query ? new Search(tree, query) : null,
    amounts: new Amounts(profile.about, view.total),
    palette: last?.palette.dark === dark ? last.palette : new Palette(dark),
  };
}

/**
 * What the address asks for, and a notice of what in it can't be had.
 * @param {Profile} profile
 * @param {Content} [last]
 */
function addressed(profile, last) {
  const { settings, problems, turns } = readAddress(profile);
  const derived = derive(profile, settings, last);
  // The way to the zoom may lead to another function without what has been left out.
  const zoom = problems.length ? undefined : boxAfter(derived.tree, turns);

  if (!zoom && !problems.length) problems.push("The address zooms to a box that isn't there.");
  const notice = problems.length ? `${problems.join(" ")} The page is shown without that.` : "";
  return { content: { ...derived, zoom: zoom ?? derived.tree.root }, notice };
}

export class Page {
  #steps = new Steps();
  /** @type {import("./zoom.js").Place} what the user zoomed to, even while a switch hides it */
  #zoomed;

  /** @param {Profile} profile */
  constructor(profile) {
    const { content, notice } = addressed(profile);
    const keys = listedKeys(profile);
    const clock = new Clock(profile);
    const onChange = this.change.bind(this);

    this.profile = profile;
    /** @type {Content} */
    this.content = this.#zoomed = content;
    this.captions = new Captions(profile, clock);
    this.toolbar = new Toolbar(profile, keys, content, onChange);
    this.table = new Table(keys, content, onChange);
    this.details = new Details(profile, onChange);
    this.graph = new Graph(content, (box) => this.zoomTo(box));
    this.history = profile.about.slices.length
      ? new HistoryChart(profile, clock, content, (range, gesture) => onChange({ range }, gesture))
      : null;
    this.#listen();
    this.#arrive({ content, notice });
  }

  /**
   * @param {Partial<Settings>} change
   * @param {string} [gesture]
   */
  change(change, gesture) {
    const last = this.content;
    const derived = derive(this.profile, { ...last.settings, ...change }, last);
    const { tree } = derived;

    if (tree === last.tree) return this.#step({ ...derived, zoom: last.zoom }, gesture);
    if (tree.inverted !== last.tree.inverted) {
      return this.#step((this.#zoomed = { ...derived, zoom: tree.root }), gesture);
    }
    const sameSamples = sameSelection(last.settings, derived.settings);
    const from = sameSamples ? this.#zoomed : last;
    const content = { ...derived, zoom: counterpart(from, tree) };
    const [sought, was, now] = [from, last, content].map(({ zoom }) => zoom.name.functionId);
    const notice = `${last.zoom.name.text} isn't shown now, so the zoom has moved out.`;

    if (!sameSamples) this.#zoomed = content;
    this.#step(content, gesture, was === sought && now !== sought ? notice : "");
  }

  /** @param {import("./tree.js").Box} zoom */
  zoomTo(zoom) {
    const picked = zoom.name.kind === Kind.GROUP ? null : zoom.name.functionId;
    const content = { ...this.content, zoom, settings: { ...this.content.settings, picked } };

    this.#zoomed = content;
    this.#step(content);
  }

  /** @param {1 | -1} direction */
  goToMatch(direction) {
    const box = this.content.search?.step(direction);
    if (!box) return;
    const content = { ...this.content, zoom: this.graph.zoomFor(box) };

    this.#zoomed = content;
    this.#step(content, "going through matches");
    this.graph.moveTo(box);
  }

  #listen() {
    const clicks = {
      theme: () => this.change({ theme: this.content.palette.dark ? "light" : "dark" }),
      reset: () => this.zoomTo(this.content.tree.root),
      everything: () => this.change(EVERY_SAMPLE),
      previous: () => this.goToMatch(-1),
      next: () => this.goToMatch(1),
      help: () => elementOf("keys", HTMLDialogElement).showModal(),
    };

    for (const [id, act] of Object.entries(clicks)) element(id).addEventListener("click", act);
    darkness.addEventListener("change", () => this.change({}));
    window.addEventListener("popstate", () => this.#arrive(addressed(this.profile, this.content)));
    document.addEventListener("keydown", (event) => {
      if (pressKey(this, event)) event.preventDefault();
    });
  }

  /** @param {{content: Content, notice: string}} addressed */
  #arrive({ content, notice }) {
    this.#zoomed = content;
    this.#steps.arrive(addressOf(this.profile, content.settings, content.zoom));
    this.#show(content, notice);
  }

  /**
   * @param {Content} content
   * @param {string} [gesture]
   */
  #step(content, gesture, notice = "") {
    this.#steps.take(addressOf(this.profile, content.settings, content.zoom), gesture);
    this.#show(content, notice);
  }

  /**
   * @param {Content} content
   * @param {string} notice
   */
  #show(content, notice) {
    this.content = content;
    document.documentElement.dataset.theme = content.palette.dark ? "dark" : "light";
    element("panel").hidden = !content.settings.table;
    this.toolbar.show(content);
    this.captions.show(content, notice);
    if (content.settings.table) {
      this.table.show(content);
      this.details.show(content);
    }
    this.history?.show(content);
    this.graph.show(content);
  }
}

new Page(new Profile(JSON.parse(element("profile").textContent ?? "")));
