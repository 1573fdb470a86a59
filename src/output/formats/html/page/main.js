// Joins the parts. Each change flows one way: settings, view, tree, search, and then the screen.

import { Amounts } from "./amounts.js";
import { showCaptions, showFacts } from "./captions.js";
import { element, elementOf } from "./dom.js";
import { Graph } from "./graph.js";
import { HistoryChart } from "./history.js";
import { Palette } from "./palette.js";
import { Kind, Profile } from "./profile.js";
import { Search } from "./search.js";
import { loadSettings, loadZoom, saveSettings } from "./settings.js";
import { Table } from "./table.js";
import { Toolbar } from "./toolbar.js";
import { Tree } from "./tree.js";
import { View } from "./view.js";

/** The button that each key presses. */
const SHORTCUTS = new Map([
  ["i", "inverted"],
  ["b", "before"],
  ["n", "native"],
  ["k", "kernel"],
  ["l", "lines"],
  ["t", "table"],
  ["d", "theme"],
  ["?", "help"],
]);

const VIEW_OPTIONS = ["native", "kernel", "lines", "groupBy", "filters", "range", "before"];

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    const darkness = matchMedia("(prefers-color-scheme: dark)");
    const settings = loadSettings(profile);
    const tree = new Tree(new View(profile, settings), settings.inverted);

    this.profile = profile;
    this.settings = settings;
    /** @type {import("./graph.js").Content} */
    this.content = {
      ...this.derive(tree),
      zoom: loadZoom(tree),
      picked: null,
      palette: new Palette(darkness.matches),
    };
    this.toolbar = new Toolbar(profile, settings, (change) => this.change(change));
    this.table = new Table(this.content, (picked) => {
      this.show({ picked: picked === this.content.picked ? null : picked });
    });
    this.graph = new Graph(this.content, (box) => this.zoomTo(box));
    this.history = profile.about.slices.length
      ? new HistoryChart(profile, this.content, (range) => this.change({ range }))
      : null;

    darkness.addEventListener("change", () =>
      this.show({ palette: new Palette(darkness.matches) }),
    );
    element("theme").addEventListener("click", () => {
      this.show({ palette: new Palette(!this.content.palette.dark) });
    });
    element("reset").addEventListener("click", () => this.zoomTo(this.content.tree.root));
    element("help").addEventListener("click", () =>
      elementOf("keys", HTMLDialogElement).showModal(),
    );
    window.addEventListener("hashchange", () => location.reload());
    document.addEventListener("keydown", (event) => {
      if (this.press(event)) event.preventDefault();
    });
  }

  /**
   * What follows from a tree and the settings.
   * @param {Tree} tree
   */
  derive(tree) {
    const { query } = this.settings;
    const amounts = new Amounts(this.profile.about.unit, tree.view.total);
    return { tree, amounts, search: query ? new Search(tree, query) : null };
  }

  /** @param {Partial<import("./settings.js").Settings>} change */
  change(change) {
    const settings = (this.settings = { ...this.settings, ...change });
    let { tree, zoom } = this.content;

    if (VIEW_OPTIONS.some((option) => option in change)) {
      tree = new Tree(new View(this.profile, settings), settings.inverted);
      zoom = tree.counterpart(zoom);
    } else if ("inverted" in change) {
      tree = new Tree(tree.view, settings.inverted);
      zoom = tree.root;
    }
    this.show({ ...this.derive(tree), zoom });
  }

  /** @param {import("./tree.js").Box} zoom */
  zoomTo(zoom) {
    this.show({ zoom, picked: zoom.name.kind === Kind.GROUP ? null : zoom.name.functionId });
  }

  /** @param {Partial<import("./graph.js").Content>} change */
  show(change) {
    const content = (this.content = { ...this.content, ...change });

    document.documentElement.dataset.theme = content.palette.dark ? "dark" : "light";
    element("panel").hidden = !this.settings.table;
    this.toolbar.show(this.settings);
    showCaptions(content);
    if (this.settings.table) this.table.show(content);
    this.history?.show(content);
    this.graph.show(content);
    saveSettings(this.profile, this.settings, content.zoom);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key was used
   */
  press(event) {
    const { key, target } = event;
    const button = SHORTCUTS.get(key.toLowerCase());

    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return false;
    if (target instanceof HTMLSelectElement || element("keys").hasAttribute("open")) return false;
    if (target === element("search")) {
      if (key !== "Enter" && key !== "Escape") return false;
      if (key === "Escape") this.change({ query: "" });
      element("graph").focus();
    } else if (key === "/") {
      elementOf("search", HTMLInputElement).select();
      element("search").focus();
    } else if (key === "Escape") {
      if (!this.content.zoom.parent) this.change(this.settings.query ? { query: "" } : { range: null });
      this.zoomTo(this.content.tree.root);
    } else if (button && (button !== "before" || this.profile.about.base)) {
      element(button).click();
    } else if (key === "Enter" && target instanceof HTMLButtonElement) {
      return false;
    } else if (this.graph.press(key)) {
      element("graph").focus();
    } else {
      return false;
    }
    return true;
  }
}

const page = new Page(new Profile(JSON.parse(element("profile").textContent ?? "")));
showFacts(page.profile);
page.show({});
